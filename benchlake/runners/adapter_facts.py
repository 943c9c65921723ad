"""What can be known of an adapter before any weights are loaded."""

import copy
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from benchlake.errors import BenchlakeError, first_few
from benchlake.hashing import sha256_json
from benchlake.runners.local.files import ModelFiles, explained

if TYPE_CHECKING:
    from benchlake.runners.local.session import Session

_SAYS_WHERE_THE_BASE_IS = ("base_model_name_or_path", "revision")
_MOVES_THE_BASE = ("pissa", "olora", "corda", "loftq", "lora_ga")


def named_base(adapter: ModelFiles) -> tuple[str, str | None]:
    """The base model and revision that the adapter's configuration names."""
    base, revision = (adapter.config.get(key) for key in _SAYS_WHERE_THE_BASE_IS)
    if not isinstance(base, str) or not base:
        raise BenchlakeError(f"The adapter {adapter.name} does not name its base model. Give it with --base.")
    is_folder = Path(base).is_dir()
    if not is_folder and (Path(base).is_absolute() or base.startswith(".")):
        raise BenchlakeError(f"The adapter's base was the folder {base}, which is gone. Give it with --base.")
    return base, None if is_folder else revision or None


def settings_sha256(adapter: ModelFiles) -> str:
    """A digest of the configuration that does not change when the adapter or its base is moved."""
    return sha256_json({k: v for k, v in adapter.config.items() if k not in _SAYS_WHERE_THE_BASE_IS})


def rollback_risk(adapter: ModelFiles) -> str | None:
    """What in the adapter could outlast disabling it, as a clause."""
    config = adapter.config
    if config.get("bias", "none") != "none":
        return "the adapter trains the base's own biases, and disabling it does not put them back"
    if str(config.get("init_lora_weights")).startswith(_MOVES_THE_BASE):
        return "the adapter's initialisation rewrites the base's weights when it is attached"
    if config.get("layer_replication"):
        return "the adapter repeats layers of the base, and disabling it leaves them in"
    if config.get("modules_to_save") or config.get("trainable_token_indices"):
        return "the adapter replaces whole modules or embeddings, which disabling may not put back"
    targets = str(config.get("target_modules"))
    if "embed" in targets or "lm_head" in targets:
        return "the adapter may carry its own embeddings, which overwrite the base's when it is attached"
    return None


def check_fit(adapter: ModelFiles, session: "Session") -> None:
    """Find the usual mismatches on a skeleton, so that a wrong adapter costs no use of a held-out split.

    Attaching checks everything again, for every kind of adapter, but only after the base arm has run.
    """
    import peft
    import torch
    from transformers import AutoModelForCausalLM

    from benchlake.runners.local import adapters, architecture

    adapters.check_base(adapter, session.files)
    with explained(f"Cannot load the adapter {adapter.name}"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        saved = peft.load_peft_weights(str(adapter.weights[0].parent), device="cpu")
        if architecture.why_not_fast(session.config, None):
            return
        with torch.device("meta"):
            skeleton = AutoModelForCausalLM.from_config(copy.deepcopy(session.config))
        adapters.check_vocabulary(skeleton, adapter, saved)
        if architecture.why_not_fast(session.config, adapter.config) or rollback_risk(adapter):
            return
        settings = peft.PeftConfig.from_pretrained(str(adapter.folder))
        with torch.device("meta"):
            wrapped = peft.PeftModelForCausalLM(skeleton, settings)
        expected = peft.get_peft_model_state_dict(wrapped, save_embedding_layers=False)
    problems = {
        "lacks weights": expected.keys() - saved.keys(),
        "has unused weights": {key for key in saved.keys() - expected.keys() if "lora_" in key},
        "has weights of another shape": {
            k for k in saved if k in expected and saved[k].shape != expected[k].shape
        },
    }
    for problem, keys in problems.items():
        if keys:
            raise BenchlakeError(
                f"The adapter {adapter.name} {problem}: {first_few(sorted(keys), 2)}. It was saved from "
                "another architecture or with other target modules; save it again from this base."
            )
    if not any(weight.any() for key, weight in saved.items() if "lora_A" not in key):
        raise BenchlakeError(
            f"The adapter {adapter.name} changes nothing. Check that it was saved after training."
        )
