"""Attaching a PEFT adapter, with the checks that PEFT leaves as warnings or does not make."""

import re
import warnings
from pathlib import Path

import torch

from benchlake.console import warn
from benchlake.errors import BenchlakeError, first_few
from benchlake.runners.local.files import ModelFiles, explained, find_files
from benchlake.runners.local.loading import Model


def check_base(adapter: ModelFiles, base: ModelFiles) -> None:
    """Refuse an adapter that is known to be trained on other weights. Hashes decide before names do."""
    named = str(adapter.config.get("base_model_name_or_path") or "")
    short_name = Path(named).name or "unnamed"
    revision = str(adapter.config.get("revision") or "")
    if expected := adapter.recipe.get("base_weights_sha256"):
        is_same = expected == base.weights_sha256
    elif named and (Path(named) / "config.json").is_file():
        is_same = find_files(named).weights_sha256 == base.weights_sha256
    elif base.revision and re.fullmatch(r"[0-9a-f]{40}", revision):
        is_same = revision == base.revision
    elif short_name.lower() == Path(base.name).name.lower():
        is_same = True
    elif base.revision and re.fullmatch(r"\w[\w.-]*/[\w.-]+", named):
        is_same = False
    else:
        warn(f"Cannot confirm that {base.name} is the base of {adapter.name}, which names {short_name}.")
        return
    if not is_same:
        raise BenchlakeError(
            f"The adapter {adapter.name} was trained on another base ({short_name}), not on these "
            f"weights of {base.name}. Run it on the model and revision that it was trained on."
        )


def attach(model: Model, adapter: ModelFiles) -> Model:
    """Wrap the model in place. After an error the model is in an unknown state, and must be dropped."""
    import peft

    trigger = adapter.config.get("alora_invocation_tokens") or []
    before = _probe(model, trigger)
    with explained(f"Cannot load the adapter {adapter.name}"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        config = peft.PeftConfig.from_pretrained(str(adapter.folder))
        config.inference_mode = True
        saved = peft.load_peft_weights(str(adapter.weights[0].parent), device="cpu")
        check_vocabulary(model, adapter, saved)
        wrapped = peft.PeftModelForCausalLM(model, config)
        report = wrapped.load_adapter(str(adapter.folder), "default", torch_device=str(model.device))
    for problem, keys in (("lacks", report.missing_keys), ("has unused", report.unexpected_keys)):
        if keys:
            raise BenchlakeError(
                f"The adapter {adapter.name} {problem} weights: {first_few(sorted(keys), 2)}. It was saved "
                "from another architecture or with other target modules; save it again from this base."
            )
    after = _probe(wrapped.eval(), trigger)
    if not after.isfinite().all():
        raise BenchlakeError(f"The adapter {adapter.name} gives logits that are not finite. Train it again.")
    if torch.equal(before, after):
        raise BenchlakeError(
            f"The adapter {adapter.name} leaves the model's logits unchanged, so a run would measure "
            "the base. Check that it was saved after training."
        )
    return wrapped


def check_vocabulary(model: Model, adapter: ModelFiles, saved: dict[str, torch.Tensor]) -> None:
    """Refuse an adapter that was saved with embeddings of another size."""
    layers = (model.get_input_embeddings(), model.get_output_embeddings())
    names = [name for name, module in model.named_modules() if module in layers]
    size = layers[0].weight.shape[0]
    for key, weight in saved.items():
        is_table = any(key.replace(".base_layer", "").endswith(f"{name}.weight") for name in names)
        if is_table and weight.shape[0] != size:
            raise BenchlakeError(
                f"The adapter {adapter.name} was trained with {weight.shape[0]:,} embeddings, and this "
                f"model has {size:,}. A resized model is a different base: save it to a folder, and run "
                "the adapter on that."
            )


def _probe(model: Model, trigger: list[int]) -> torch.Tensor:
    """Logits after a fixed prompt that ends with the tokens, if any, that switch the adapter on."""
    size = model.config.get_text_config().vocab_size
    ids = torch.tensor([[*range(0, size, size // 8 + 1), *trigger]], device=model.device)
    with torch.no_grad():
        return model(input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False).logits[0, -1]
