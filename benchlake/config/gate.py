"""What the CI gate checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from benchlake.errors import BenchlakeError

Rule: TypeAlias = Literal["drop", "significant", "margin"]


@dataclass(frozen=True, slots=True)
class GateSuite:
    """One check of the gate."""

    name: str
    """A suite in the lake, or a `task` (or `task/subtask`) in score files."""
    allowed_drop: float | None = None
    """Overrides the gate's allowed drop for this suite."""
    metric: str | None = None
    """A metric of the runs, such as `macro_f1`, or the `metric` of a score file. By default accuracy."""
    direction: Literal["higher", "lower"] | None = None
    """Which way is better. Undeclared, the metric must be a rate from 0 to 1, and higher is better."""
    unit: Literal["points", "percent"] = "points"
    """Whether the allowed drop is in points of a rate, or in percent of the baseline's value."""

    def __post_init__(self) -> None:
        _check_drop(self.allowed_drop)


@dataclass(frozen=True, slots=True)
class Gate:
    """Defaults for `benchlake gate`."""

    baseline: str | None = None
    """A run, a leaderboard label, or a file of scores."""
    candidate: str | None = None
    """The same for the side that is checked, where its passes already exist."""
    model: str | None = None
    """Or else the model that runs them: a hub id, a folder, a name from `[models]`, or a served model."""
    allowed_drop: float = 2.0
    """The drop that still passes, in percentage points."""
    rule: Rule = "drop"
    """How a suite is judged: by its `drop`, by `significant` harm to it or a slice, or by a `margin`."""
    budget: str | None = None
    """A JSON file that fixes steps, sampling and the sandbox for both sides."""
    suites: Sequence[GateSuite] = ()
    """The checks, each a `[[gate.suites]]` table; by default every suite that the baseline has."""

    def __post_init__(self) -> None:
        _check_drop(self.allowed_drop)
        if self.candidate and self.model:
            raise BenchlakeError("[gate] has both `candidate` and `model`. Keep one: passes are read or run.")


def _check_drop(drop: float | None) -> None:
    if drop is not None and not 0 <= drop <= 100:
        raise BenchlakeError(f"An allowed drop is from 0 to 100 points, not {drop}.")
