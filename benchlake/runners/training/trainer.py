"""The training loop, and the folder that it leaves."""

import itertools
import json
import math
import random
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch

from benchlake.console import progress
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.runners.local import architecture, loading
from benchlake.runners.local.files import RECIPE_FILE, explained
from benchlake.runners.local.session import Session
from benchlake.runners.runner import Request
from benchlake.runners.training.examples import Example, encode_example, find_end_of_turn
from benchlake.runners.training.loss import accumulate_gradients
from benchlake.runners.training.settings import Training

WARM_UP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0


def train(
    session: Session,
    answers: Sequence[tuple[Request, str]],
    training: Training,
    facts: Mapping[str, Json],
    folder: Path,
) -> list[float]:
    """Fit the model, save it in `folder` with its recipe and `facts`, and return each step's loss."""
    examples = _encode(session, answers)
    steps = training.steps_for(len(examples))
    model = loading.load_model(session.files, session.settings)
    torch.manual_seed(training.seed)
    if training.rank:
        model = _with_lora(model, training.rank, session)
    can_pack = architecture.why_not_fast(session.config, None) is None
    losses = _fit(model, _shuffled(examples, training.seed), training, steps, can_pack)
    with explained("Cannot save the trained weights"):
        _save(model, session, folder, is_adapter=bool(training.rank))
        recipe = {**facts, **_recipe(session, training, steps)}
        (folder / RECIPE_FILE).write_text(json.dumps(recipe, indent=2) + "\n", encoding="utf-8")
    return losses


def _encode(session: Session, answers: Sequence[tuple[Request, str]]) -> list[Example]:
    end_of_turn = find_end_of_turn(session.renderer)
    examples = [encode_example(session.renderer, *pair, end_of_turn) for pair in answers]
    context = architecture.context_length(session.config)
    if context and (too_long := [example.length for example in examples if example.length > context]):
        raise BenchlakeError(
            f"{len(too_long):,} of {len(examples):,} train cases overflow the model's context of {context:,} "
            f"tokens; the longest has {max(too_long):,}. Nothing is trimmed, so shorten or remove them."
        )
    return examples


def _with_lora(model: loading.Model, rank: int, session: Session) -> loading.Model:
    import peft

    config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
    with explained(f"Cannot add an adapter to {session.files.name}"):
        wrapped = peft.get_peft_model(model, config)
    saved, files = wrapped.peft_config["default"], session.files
    saved.base_model_name_or_path = files.name if files.revision else str(files.folder)
    saved.revision = files.revision
    # PEFT keeps a set, whose order in the saved file would change from one process to the next.
    saved.target_modules = sorted(saved.target_modules)
    return wrapped


def _shuffled(examples: Sequence[Example], seed: int) -> Iterator[Example]:
    """Pass after pass, each in a new order that depends on the seed alone, and so not on the model."""
    generator = random.Random(seed)
    while True:
        yield from sorted(examples, key=lambda _: generator.random())


def _fit(
    model: loading.Model, examples: Iterator[Example], training: Training, steps: int, can_pack: bool
) -> list[float]:
    # No dropout: examples that share a prefix would otherwise share its noise too.
    model.eval()
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, lr=training.peak_rate, weight_decay=0.0, fused=True)
    warm_up = math.ceil(steps * WARM_UP_SHARE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, (steps - step) / (steps - warm_up + 1))
    )
    losses = []
    with progress("Training", steps) as advance, explained("Training failed"):
        for step in range(1, steps + 1):
            batch = list(itertools.islice(examples, training.batch_size))
            losses.append(accumulate_gradients(model, batch, can_pack))
            norm = torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM)
            if not math.isfinite(losses[-1] + norm.item()):
                raise BenchlakeError(f"Training diverged at step {step}. Lower --learning-rate.")
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            advance(1)
    return losses


def _save(model: loading.Model, session: Session, folder: Path, is_adapter: bool) -> None:
    if is_adapter:
        model.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # PEFT's card is an empty form.
        return
    model.save_pretrained(folder)
    session.renderer.tokenizer.save_pretrained(folder)
    for licence in session.files.folder.glob("LICEN[CS]E*"):
        shutil.copyfile(licence, folder / licence.name)


def _recipe(session: Session, training: Training, steps: int) -> dict[str, Json]:
    return {
        "steps": steps,
        "effective_batch": training.batch_size,
        "learning_rate": training.peak_rate,
        "seed": training.seed,
        "method": f"LoRA, rank {training.rank}, all linear layers" if training.rank else "all parameters",
        "loss": "response only",
        "optimizer": f"AdamW, {WARM_UP_SHARE:.0%} warm-up, linear decay, gradient norm {MAX_GRADIENT_NORM:g}",
        "dtype": session.settings.dtype,
        "base_model": session.files.name,
        "base_revision": session.files.revision,
        "base_weights_sha256": session.files.weights_sha256,
    }
