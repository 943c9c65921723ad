"""One row per run that recorded its prompt. The texts are recorded only where the suite is open."""

from collections.abc import Iterator

from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

COLUMNS = {
    **dict.fromkeys(("run_id", "system_prompt", "input_template", "examples", "shots_from"), "VARCHAR"),
    "shots_seed": "BIGINT",
    "shot_ids": "VARCHAR[]",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for entry in warehouse.catalogue.of_kind("run"):
        if prompt := entry.facts.get("run", {}).get("prompt"):
            yield {**prompt, "run_id": entry.id}
