"""`benchlake gate`."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from benchlake.cli.groups import with_groups
from benchlake.cli.model_flags import AdapterOption, ModelFlags
from benchlake.cli.options import FormatOption, open_context
from benchlake.cli.printing import Format, print_object, print_rows
from benchlake.cli.prompt_flags import PromptFlags
from benchlake.cli.prose import print_bullets, print_paragraph
from benchlake.cli.tau_flags import TauFlags
from benchlake.console import note


@dataclass(frozen=True, slots=True)
class GateFlags:
    baseline: Annotated[
        list[str] | None,
        Option(metavar="SOURCE", help="A run, a label, a file of scores or a gate-result.json. Repeatable."),
    ] = None
    candidate: Annotated[
        list[str] | None,
        Option(metavar="SOURCE", help="The results to check, given like --baseline. Repeatable."),
    ] = None
    passes: Annotated[
        int,
        Option(
            metavar="N", help="How many times to run each suite; with --candidate, how many it must have."
        ),
    ] = 1
    budget: Annotated[
        Path | None, Option(metavar="FILE", help="JSON that fixes steps, sampling and the sandbox.")
    ] = None
    suites: Annotated[
        list[str] | None,
        Option(
            "--suite",
            metavar="NAME",
            help="Check only this suite. By default, all the baseline's. Repeatable.",
        ),
    ] = None
    allowed_drop: Annotated[
        float | None,
        Option(
            metavar="POINTS", help="The drop that still passes, unless a suite sets its own. By default 2."
        ),
    ] = None
    rule: Annotated[
        str | None,
        Option(
            metavar="drop|significant|margin",
            help="Fail on a drop over the allowance (the default), on a suite or slice that is significantly "
            "worse, or unless the 95% interval rules out a drop over the allowance.",
        ),
    ] = None
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="The metric to check, such as macro_f1, unless a suite sets its own."),
    ] = None
    spec: Annotated[
        Path | None, Option(metavar="FILE", help="An eval-gate.json, in place of [gate] in benchlake.toml.")
    ] = None
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write the result files. By default the workspace.")
    ] = None


@with_groups
def gate(
    context: typer.Context,
    *,
    flags: GateFlags,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Run this model as the candidate.")
    ] = None,
    adapter: AdapterOption = None,
    label: Annotated[
        str | None, Option(metavar="TEXT", help="The name of its leaderboard row. By default the model.")
    ] = None,
    prompt_flags: PromptFlags,
    model_flags: ModelFlags,
    tau_flags: TauFlags,
    format: FormatOption = Format.TABLE,
) -> None:
    """Fail a CI job if a model got worse.

    It exits with 1 if the candidate drops too far below the baseline on any suite, and writes its result as
    JSON, Markdown and JUnit XML.

    Example: benchlake gate --baseline main --model ./checkpoint --passes 3 --budget budget.json
    """
    from benchlake.jobs.gate.outputs import FILE_NAMES
    from benchlake.jobs.gate.run import GateOptions, model_to_run, run_gate
    from benchlake.jobs.gate.running import Candidate

    workspace = open_context(context)
    options = GateOptions(
        **{name: value for name, value in dataclasses.asdict(flags).items() if value is not None}
    )
    settings = (adapter, label, prompt_flags, model_flags, tau_flags)
    has_settings = settings != (None, None, PromptFlags(), ModelFlags(), TauFlags())
    if model := model_to_run(workspace, model, options, has_settings=has_settings):
        choice = model_flags.serve(context, model, adapter)
        run = Candidate(
            choice, label, prompt_flags.prompting(), tau_flags.user(context, choice), tau_flags.tau2
        )
        options = dataclasses.replace(options, run=run)
    result = run_gate(workspace, options)
    if format == Format.JSON:
        print_object(result.as_object(), format)
    elif format == Format.CSV:
        print_rows(result.rows(), format)
    else:
        print_paragraph(result.headline, format)
        for summary, tables in result.breakage():
            print()
            print_paragraph(summary, format)
            for table in tables:
                print()
                print_rows(table, format)
        print()
        print_rows(result.table(), format)
        print_bullets(result.remarks(), format)
    note(f"Wrote {', '.join(FILE_NAMES)} in {flags.out or 'the workspace'}.")
    raise typer.Exit(0 if result.is_passed else 1)


def register(app: typer.Typer) -> None:
    app.command()(gate)
