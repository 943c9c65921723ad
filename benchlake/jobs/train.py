"""`benchlake train`: fit a model to a suite's train split, and to no other."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from benchlake.errors import BenchlakeError, first_few
from benchlake.hashing import sha256_text
from benchlake.jobs.folders import new_folder, require_unused
from benchlake.jobs.split_roles import find_split, role_of, split_of, task_of
from benchlake.runners.local.runner import LocalModel, LocalRunner
from benchlake.runners.prompts import Prompting, Prompts, build_prompts
from benchlake.runners.training.settings import Training
from benchlake.scoring.formats.inline_reasoning import as_read, detect_inline_reasoning, left_open
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import Output
from benchlake.site.rendering.links import slug
from benchlake.suites.case import Suite
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import load_suite

if TYPE_CHECKING:
    from benchlake.runners.training.examples import Example


@dataclass(frozen=True, slots=True)
class Trained:
    folder: Path
    cases: int
    steps: int
    first_loss: float
    last_loss: float
    next_suite: str
    """The split to try it on first."""


def train_model(
    ctx: Context,
    model: LocalModel,
    suite_name: str,
    folder: Path | None,
    training: Training,
    prompting: Prompting | None = None,
) -> Trained:
    """Train on the very prompts that `run` would send, and save the result with its recipe in `folder`."""
    stored = find_split(ctx, suite_name, "train")
    if role_of(stored) != "train":
        raise BenchlakeError(
            f"{stored.name} is not a train split, and a model trained on it could not be judged by it. "
            f"Train on a suite named {task_of(stored)}/train."
        )
    folder = folder or _free_folder(ctx, task_of(stored), training)
    require_unused(folder)
    suite, runner = load_suite(ctx, stored), LocalRunner(model)
    prompts = build_prompts(
        ctx.task(stored.facts.scorer), suite, suite.cases, prompting or Prompting(), runner.takes_tools
    )
    examples = _examples(ctx.task(suite.facts.scorer), suite, prompts, runner)
    facts = {
        "train_suite": stored.name,
        "train_suite_sha256": stored.sha256,
        "train_ids_sha256": sha256_text("\n".join(case.id for case in suite.cases)),
        "train_cases": stored.n,
        "system_prompt_sha256": sha256_text(prompts.system_prompt) if prompts.system_prompt else None,
    }
    from benchlake.runners.training import trainer

    checkpoint = ctx.cache / "training" / trainer.checkpoint_name(runner.session, examples, training)
    fitted, losses = trainer.train(runner.session, examples, training, checkpoint)
    with new_folder(folder) as draft:
        trainer.save(fitted, runner.session, training, facts, draft)
    checkpoint.unlink(missing_ok=True)
    task = task_of(stored)
    unseen = split_of(ctx, task, "validation") or split_of(ctx, task, "held-out")
    next_suite = unseen.name if unseen else f"{task}/validation"
    return Trained(folder, stored.n, len(losses), losses[0], losses[-1], next_suite)


def _free_folder(ctx: Context, task: str, training: Training) -> Path:
    parent, stem = ctx.root / ("adapters" if training.rank else "models"), slug(task)
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(parent / name for name in names if not (parent / name).exists())


def _examples(task: Task, suite: Suite, prompts: Prompts, runner: LocalRunner) -> list["Example"]:
    """What to learn for each case. The suite's own scorer must accept every one as a reply."""
    renderer, gold_turn = runner.session.renderer, task.tools.gold_turn
    from benchlake.runners.training.examples import encode_example

    examples = [
        encode_example(
            renderer, request, gold_turn(case) if request.tools and gold_turn else task.gold_text(case)
        )
        for case, request in zip(suite.cases, prompts.requests, strict=True)
    ]
    outputs = [
        Output(case.id, renderer.decode(example.response[:-1]), prompt=renderer.decode(example.prompt[-32:]))
        for case, example in zip(suite.cases, examples, strict=True)
    ]
    options = {**prompts.scorer_options, **detect_inline_reasoning(outputs)}
    replies = [as_read(output, options) for output in outputs]
    reading = task.detect_options(replies, options)
    pairs = zip(suite.cases, replies, strict=True)
    if refused := [case.id for case, reply in pairs if task.score(case, reply, reading).score < 1]:
        if left_open(outputs[0].prompt or "") and not task.reads_calls:
            remedy = (
                "The chat template makes each reply start with reasoning: add the suite with --extract "
                """think, or switch that off with --template-args '{"enable_thinking": false}'."""
            )
        elif len(refused) > len(outputs) / 2 and gold_turn and prompts.requests[0].tools:
            remedy = "Use --tool-mode prompt, since benchlake cannot read this chat template's calls."
        else:
            remedy = "Train on a suite whose targets are the answers themselves."
        named = f" ({first_few(refused, 3)})" if suite.facts.disclosure != "sealed" else ""
        raise BenchlakeError(
            f"The {task.name} scorer would not pass {len(refused):,} of the {len(outputs):,} targets in "
            f"{suite.name}{named} if a model wrote them, so they cannot be learned. {remedy}"
        )
    return examples
