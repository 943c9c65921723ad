"""One row per record of a patch evaluation, in the order of its chain."""

from collections.abc import Iterator

from benchlake.warehouse.evidence.patches import list_evaluations
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

_TEXT = "evaluation_id action state operator rights_check regression_check manifest_sha256 record_sha256"
COLUMNS = {
    **dict.fromkeys(_TEXT.split(), "VARCHAR"),
    "step": "INTEGER",
    "attempt": "INTEGER",
    "recorded_at": "TIMESTAMP",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for evaluation in list_evaluations(warehouse.catalogue):
        for step, record in enumerate(evaluation.entry.history, 1):
            yield {
                **(record.facts["event"] if record.action in ("package", "verify") else {}),
                "evaluation_id": evaluation.id,
                "step": step,
                "action": "declare" if record.action == "create" else record.action,
                "state": record.facts["state"],
                "recorded_at": record.created_at,
                "record_sha256": record.name.sha256,
            }
