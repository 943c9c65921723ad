"""Figures that a source reports with no cases behind them. They are shown as "reported only"."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from benchlake.hashing import identity_fields, sha256_text
from benchlake.warehouse.context import Context

KIND = "figure"


@dataclass(frozen=True, slots=True)
class Figure:
    """One number, on the scale that its source gave. What is unknown is None."""

    IDENTITY: ClassVar = "source model benchmark metric value label n stderr unit lower_is_better details"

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


def store_figures(context: Context, figures: Sequence[Figure]) -> tuple[str, bool]:
    """Store one source's figures as one record. Gives its id, and whether the lake lacked it."""
    facts = {"figures": [identity_fields(figure) for figure in figures]}
    record_id = sha256_text(json.dumps(facts, sort_keys=True))[:16]
    is_new = all(entry.id != record_id for entry in context.lake.catalogue().of_kind(KIND, removed=None))
    if is_new:
        context.lake.create(KIND, facts, id=record_id)
    return record_id, is_new
