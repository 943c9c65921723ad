"""`benchlake train`: fit a model to a suite's train split, and to no other."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from benchlake.errors import BenchlakeError
from benchlake.hashing import sha256_text
from benchlake.jobs.folders import new_folder, require_unused
from benchlake.jobs.split_roles import find_split, role_of, split_of, task_of
from benchlake.runners.local.runner import LocalModel, LocalRunner
from benchlake.runners.prompts import Prompting, Prompts, build_prompts
from benchlake.runners.training.settings import Training
from benchlake.scoring.verdict import Output
from benchlake.site.rendering.links import slug
from benchlake.suites.case import Suite
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import load_suite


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
    answers = _answers(ctx, suite, prompts, runner)
    facts = {
        "train_suite": stored.name,
        "train_suite_sha256": stored.sha256,
        "train_ids_sha256": sha256_text("\n".join(case.id for case in suite.cases)),
        "train_cases": stored.n,
        "system_prompt_sha256": sha256_text(prompts.system_prompt) if prompts.system_prompt else None,
    }
    from benchlake.runners.training.trainer import train

    with new_folder(folder) as draft:
        losses = train(
            runner.session, list(zip(prompts.requests, answers, strict=True)), training, facts, draft
        )
    task = task_of(stored)
    unseen = split_of(ctx, task, "validation") or split_of(ctx, task, "held-out")
    next_suite = unseen.name if unseen else f"{task}/validation"
    return Trained(folder, stored.n, len(losses), losses[0], losses[-1], next_suite)


def _free_folder(ctx: Context, task: str, training: Training) -> Path:
    parent, stem = ctx.root / ("adapters" if training.rank else "models"), slug(task)
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(parent / name for name in names if not (parent / name).exists())


def _answers(ctx: Context, suite: Suite, prompts: Prompts, runner: LocalRunner) -> list[str]:
    """The text to learn for each case. The suite's own scorer must accept every one."""
    from benchlake.runners.training.examples import written_by_template

    task = ctx.task(suite.facts.scorer)
    gold_turn = task.tools.gold_turn
    outputs = [
        Output(
            case.id,
            written_by_template(runner.session.renderer, request, gold_turn(case))
            if request.tools and gold_turn
            else task.gold_text(case),
        )
        for case, request in zip(suite.cases, prompts.requests, strict=True)
    ]
    options = task.detect_options(outputs, prompts.scorer_options)
    verdicts = (task.score(case, output, options) for case, output in zip(suite.cases, outputs, strict=True))
    if refused := sum(verdict.score < 1 for verdict in verdicts):
        remedy = (
            "Use --tool-mode prompt, since this chat template writes calls in no form that benchlake reads."
            if gold_turn
            else "Train on a suite whose targets are the answers themselves."
        )
        raise BenchlakeError(
            f"The {task.name} scorer would not pass {refused:,} of the {len(outputs):,} targets in "
            f"{suite.name} if a model wrote them, so they cannot be learned. {remedy}"
        )
    return [output.text or "" for output in outputs]
