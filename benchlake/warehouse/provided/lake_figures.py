"""One row per figure that a source reports with no cases behind it."""

from collections.abc import Iterator

from benchlake.warehouse.evidence.figures import KIND
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse
from benchlake.warehouse.store.tables import TAGS, tag_rows

COLUMNS = {
    **dict.fromkeys(("figure_id", "source", "model", "label", "benchmark", "metric", "unit"), "VARCHAR"),
    "position": "INTEGER",
    "value": "DOUBLE",
    "n": "BIGINT",
    "stderr": "DOUBLE",
    "lower_is_better": "BOOLEAN",
    "details": TAGS,
    "created_at": "TIMESTAMP",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for entry in warehouse.catalogue.of_kind(KIND):
        if entry.problem is None:
            for position, figure in enumerate(entry.facts["figures"]):
                record = {"figure_id": entry.id, "position": position, "created_at": entry.created_at}
                yield {**figure, **record, "details": tag_rows(figure["details"])}
