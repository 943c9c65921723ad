"""`benchlake train`."""

import dataclasses
import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from benchlake.cli.groups import with_groups
from benchlake.cli.options import FormatOption, open_context
from benchlake.cli.printing import Format, print_object, print_rows
from benchlake.cli.prompt_flags import PromptFlags
from benchlake.cli.training_flags import LoadingFlags, RevisionOption
from benchlake.console import note
from benchlake.errors import BenchlakeError
from benchlake.warehouse.query.result import Result


@with_groups
def train(
    context: typer.Context,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="The base: a hub id or a folder.")],
    suite: Annotated[str, Option(metavar="NAME", help="A train split, or a suite that has one.")],
    *,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where to save it. By default a new folder in adapters/ or models/."),
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="Training steps. By default one epoch, and at least 40.")
    ] = None,
    batch_size: Annotated[int, Option(metavar="N", help="Cases in each step.")] = 4,
    learning_rate: Annotated[
        float | None,
        Option(metavar="RATE", help="The peak learning rate. By default 5e-4, or 5e-5 with --full."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the adapter and the order of the cases.")] = 0,
    seeds: Annotated[
        int | None,
        Option(
            metavar="N", help="Train this many times, with seeds from --seed on, into DIR-seed0 and so on."
        ),
    ] = None,
    rank: Annotated[int | None, Option(metavar="N", help="The adapter's rank. By default 8.")] = None,
    full: Annotated[bool, Option("--full", help="Train all parameters, not an adapter.")] = False,
    revision: RevisionOption = None,
    prompt: PromptFlags,
    loading: LoadingFlags,
    format: FormatOption = Format.TABLE,
) -> None:
    """Fine-tune a model on a suite's train split.

    It trains a LoRA adapter or, with --full, all parameters, and records the recipe.

    Example: benchlake train HuggingFaceTB/SmolLM2-135M-Instruct --suite payments --out adapters/payments
    """
    from benchlake.jobs.train import train_model
    from benchlake.runners.local.settings import LocalModel
    from benchlake.runners.training.settings import DEFAULT_RANK, Training

    if full and rank is not None:
        raise BenchlakeError("--full trains no adapter, so it takes no --rank.")
    training = Training(
        steps, batch_size, learning_rate, seed, None if full else DEFAULT_RANK if rank is None else rank
    )
    workspace = open_context(context)
    model, settings = loading.base(workspace, model, revision=revision)
    base = LocalModel(model, **settings)
    trained = train_model(workspace, base, suite, out, training, prompt.prompting(), seeds)
    rows, folders = [dataclasses.asdict(each) for each in trained], [str(each.folder) for each in trained]
    if seeds is None:
        print_object(rows[0], format)
    else:
        print_rows(Result(list(rows[0]), rows), format)
    command = ["run", *folders] if full else ["patch", "eval", ",".join(folders)]
    words = shlex.join(["benchlake", *command, "--suite", trained[0].next_suite])
    note(f"Next: {words} {base.prompt_flags}".rstrip())


def register(app: typer.Typer) -> None:
    app.command()(train)
