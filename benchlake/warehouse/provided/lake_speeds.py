"""One row per speed measurement that is sound and has not been removed."""

from collections.abc import Iterator

from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

_TEXT = """speed_id label invocation runner model served_model endpoint revision weights_sha256 adapter
    adapter_sha256 engine device dtype quantization host"""
COLUMNS = {
    **dict.fromkeys(_TEXT.split(), "VARCHAR"),
    **dict.fromkeys(("declared_memory_mib", "least_weights_mib", "other_cpu_share"), "DOUBLE"),
    "parameters": "BIGINT",
    "max_new_tokens": "BIGINT",
    "is_busy": "BOOLEAN",
    "measured_at": "TIMESTAMP",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for entry in warehouse.catalogue.of_kind("speed"):
        if entry.problem is None:
            provenance = entry.facts["provenance"]
            yield {
                **provenance["details"],
                **provenance["decoding"],
                **provenance,
                **entry.facts,
                "speed_id": entry.id,
                "measured_at": entry.created_at,
            }
