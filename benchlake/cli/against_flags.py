"""The flags of `run` that compare the new run with an earlier one."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option


@dataclass(frozen=True, slots=True)
class AgainstFlags:
    against: Annotated[
        str | None, Option(metavar="RUN", help="Compare the new run with this one, such as base.")
    ] = None
    until_decided: Annotated[
        bool,
        Option(
            "--until-decided",
            help="Stop as soon as the model is shown to be better, worse or within the margin.",
        ),
    ] = False
    margin: Annotated[
        float | None,
        Option(metavar="POINTS", help="A difference too small to matter. 2 by default with --until-decided."),
    ] = None
