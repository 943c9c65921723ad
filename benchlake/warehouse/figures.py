"""Figures that a source reports with no cases behind them. They are shown as "reported only"."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from benchlake.hashing import sha256_json

if TYPE_CHECKING:
    from benchlake.warehouse.context import Context

KIND = "figure"


@dataclass(frozen=True, slots=True)
class Figure:
    """One number, on the scale that its source gave. What is unknown is None."""

    source: str
    """Who reports it: a harness, a leaderboard or a file's name. Never a path."""
    model: str
    benchmark: str
    metric: str
    value: float
    label: str | None = None
    """The leaderboard row that it belongs to; by default its model."""
    n: int | None = None
    stderr: float | None = None
    unit: str | None = None
    lower_is_better: bool | None = None
    details: Mapping[str, str] = field(default_factory=dict)


def store_figures(ctx: Context, figures: Sequence[Figure]) -> bool:
    """Store one source's figures as one record. Returns False where the lake already holds them."""
    facts = {"figures": [asdict(figure) for figure in figures]}
    record_id = sha256_json(facts)[:16]
    if any(entry.id == record_id for entry in ctx.lake.entries(KIND)):
        return False
    ctx.lake.create(KIND, facts, id=record_id)
    return True


def list_figures(ctx: Context) -> Iterator[tuple[str, list[Figure]]]:
    """Each record's id with its figures, leaving out removed records."""
    for entry in ctx.lake.entries(KIND):
        if not entry.is_removed:
            yield entry.id, [Figure(**figure) for figure in entry.facts["figures"]]
