"""`benchlake compare`."""

from typing import Annotated

import typer

from benchlake.cli.options import FormatOption, open_context
from benchlake.cli.printing import Format, print_object, print_rows
from benchlake.cli.prose import print_paragraph


def compare(
    context: typer.Context,
    baseline: Annotated[str, typer.Argument(help="The run to compare against: a name or an id prefix.")],
    candidate: Annotated[str, typer.Argument(help="The run in question.")],
    overlap: Annotated[
        bool,
        typer.Option("--overlap", help="Where coverage differs, compare only the cases both runs share."),
    ] = False,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare this metric, such as macro_f1 or token_f1.")
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(metavar="POINTS", help="Also test whether the candidate is no worse, within this drop."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Test whether two runs differ, case by case, and show what else differed between them.

    Example: benchlake compare base tuned --margin 2
    """
    from benchlake.jobs.advice import warn_of_format_losses
    from benchlake.jobs.compare import compare_runs
    from benchlake.warehouse.evidence.runs import find_run

    workspace = open_context(context)
    found = compare_runs(workspace, baseline, candidate, overlap=overlap, margin=margin, metric=metric)
    warn_of_format_losses(workspace, [find_run(workspace, name).id for name in (baseline, candidate)])
    if format in (Format.JSON, Format.CSV):
        print_object(found.as_object(), format)
        return
    print_paragraph(found.summary, format)
    for table in (found.scores(), found.outcomes()):
        if table:
            print()
            print_rows(table, format)
    print()
    print_paragraph(found.provenance_summary, format)
    if found.provenance:
        print()
        print_rows(found.provenance, format)


def register(app: typer.Typer) -> None:
    app.command()(compare)
