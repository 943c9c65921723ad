"""One row per purged run whose suite is still in the lake."""

from collections.abc import Iterator

from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

COLUMNS = {"run_id": "VARCHAR", "invocation": "VARCHAR", "suite_sha256": "VARCHAR", "created_at": "TIMESTAMP"}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    runs = {entry.id for entry in warehouse.catalogue.of_kind("run", removed=None)}
    for entry in warehouse.catalogue.of_kind("purge"):
        if entry.id not in runs:
            yield {**entry.facts, "run_id": entry.id}
