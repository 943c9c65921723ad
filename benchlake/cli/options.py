"""What every command shares."""

from typing import TYPE_CHECKING, Annotated

import typer

from benchlake.cli.printing import Format

if TYPE_CHECKING:
    from benchlake.warehouse.context import Context

FormatOption = Annotated[
    Format, typer.Option("--format", metavar="FORMAT", help="Print as table, json, csv or markdown.")
]
SCORE_COLUMNS = ("run_name", "suite", "n", "n_correct", "rate", "ci_low", "ci_high", "marks")
"""What people see of `run_scores`."""


def open_context(context: typer.Context) -> "Context":
    """The workspace that -C names, or the one around the current folder."""
    from benchlake.warehouse.context import Context

    return Context.open(context.obj)
