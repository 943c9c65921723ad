"""Speed measurements in the lake."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance
from benchlake.warehouse.store.lake import new_id
from benchlake.warehouse.store.tables import SPEED_REQUESTS


@dataclass(frozen=True, slots=True)
class SpeedSpec:
    """The settings and conditions of a speed measurement. SQL computes its figures from its requests."""

    provenance: Provenance
    label: str
    invocation: str | None
    declared_memory_mib: float | None
    least_weights_mib: float | None
    """The size of the weights, or a lower bound from the parameter count in the model's name."""
    other_cpu_share: float | None
    is_busy: bool


def store_speed(context: Context, spec: SpeedSpec, requests: Iterable[Mapping[str, Any]]) -> str:
    """Store a measurement with its rows of the `speed_requests` table, and return its id."""
    speed_id = new_id()
    rows = ({**row, "speed_id": speed_id} for row in requests)
    with context.lake.transaction():
        files = context.lake.write_table(SPEED_REQUESTS, speed_id, rows)
        return context.lake.create("speed", dataclasses.asdict(spec), files, speed_id).id
