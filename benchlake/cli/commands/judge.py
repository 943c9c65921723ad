"""`benchlake judge`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from benchlake.cli.groups import with_groups
from benchlake.cli.model_flags import ModelFlags
from benchlake.cli.options import SCORE_COLUMNS, FormatOption, open_context
from benchlake.cli.printing import Format, print_rows
from benchlake.console import warn
from benchlake.errors import BenchlakeError

_CHECK_COLUMNS = ("run_name", "n_labelled", "agreement", "judged_rate", "corrected_rate", "ci_low", "ci_high")


@with_groups
def judge(
    context: typer.Context,
    runs: Annotated[
        list[str] | None,
        Argument(metavar="[RUN]...", help="The runs to grade. By default, all that need a judge."),
    ] = None,
    *,
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="The judge. By default, the one in benchlake.toml."),
    ] = None,
    max_new_tokens: Annotated[
        int | None, Option(metavar="N", help="The limit on each of the judge's replies. By default 256.")
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Print a random sample of one run's outputs, for you to label.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Check the judge against your labels for that sample.")
    ] = None,
    model_flags: ModelFlags,
    format: FormatOption = Format.TABLE,
) -> None:
    """Have a model grade free-form outputs.

    This is for suites added with `--scorer judge`. --sample and --labels check the judge against you.

    Example: benchlake judge base tuned --model HuggingFaceTB/SmolLM2-1.7B-Instruct
    """
    from benchlake.jobs import judge as job
    from benchlake.jobs.running.sweep import scores_of

    workspace, runs = open_context(context), runs or []
    if model is None and model_flags != ModelFlags():
        raise BenchlakeError("These flags say how to reach the judge. Name it with --model.")
    if sample is None and labels is None:
        judged = job.judge_named(
            workspace, runs, model_flags.choose(context, model) if model else None, max_new_tokens
        )
        print_rows(scores_of(workspace, judged), format, SCORE_COLUMNS)
    elif len(runs) != 1 or model or (sample is not None and labels):
        raise BenchlakeError("Give one run, and either --sample or --labels, without --model.")
    elif labels:
        run = job.store_labels(workspace, job.judged_run(workspace, runs[0]), labels)
        with workspace.warehouse() as warehouse:
            checks = warehouse.of_runs([run.id]).select("judge_checks")
        if not checks.rows:
            warn(f"The labels are stored, but {run.name} has no score to correct yet. Run `benchlake judge`.")
        print_rows(checks, format, _CHECK_COLUMNS)
    else:
        print_rows(job.sample_to_label(workspace, job.judged_run(workspace, runs[0]), sample or 0), format)


def register(app: typer.Typer) -> None:
    app.command()(judge)
