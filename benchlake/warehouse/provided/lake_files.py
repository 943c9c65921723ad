"""One row per file that a present record names, the record itself included."""

from collections.abc import Iterator

from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

COLUMNS = {
    "kind": "VARCHAR",
    "subject_id": "VARCHAR",
    "subject": "VARCHAR",
    "content": "VARCHAR",
    "path": "VARCHAR",
    "sha256": "VARCHAR",
    "size_bytes": "BIGINT",
    "n_rows": "BIGINT",
    "is_private": "BOOLEAN",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for entry in warehouse.catalogue.entries:
        if entry.is_removed or not entry.heads:
            continue
        subject = {"kind": entry.kind, "subject_id": entry.id, "subject": entry.name}
        name = entry.heads[0].name
        yield {**subject, "content": "record", "path": name.path, "sha256": name.sha256, "is_private": False}
        for file in entry.files:
            yield {
                **subject,
                **file._asdict(),
                "content": file.table,
                "size_bytes": file.size,
                "n_rows": file.rows,
            }
