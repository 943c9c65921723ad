"""One row per suite and version. `stem` is the name of its latest version."""

from collections.abc import Iterator

from benchlake.suites.changes import in_words
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse
from benchlake.warehouse.store.tables import TAGS, tag_rows
from benchlake.warehouse.store.versions import version_of

COLUMNS = {
    "suite_id": "VARCHAR",
    "suite": "VARCHAR",
    "sha256": "VARCHAR",
    "n": "BIGINT",
    "scorer": "VARCHAR",
    "disclosure": "VARCHAR",
    "split": "VARCHAR",
    "source": "VARCHAR",
    "revision": "VARCHAR",
    "licence": "VARCHAR",
    "is_synthetic": "BOOLEAN",
    "max_new_tokens": "INTEGER",
    "benchmark": "VARCHAR",
    "details": TAGS,
    "extract_rules": "VARCHAR[]",
    "problem": "VARCHAR",
    "created_at": "TIMESTAMP",
    "version": "INTEGER",
    "changes": "VARCHAR",
    "is_latest": "BOOLEAN",
    "stem": "VARCHAR",
    "earlier_versions": "VARCHAR[]",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for entry in warehouse.catalogue.of_kind("suite"):
        facts = entry.facts.get("suite", {})
        yield {
            **entry.facts,
            **facts,
            "suite_id": entry.id,
            "suite": entry.name,
            "scorer": entry.facts.get("rescored_with") or facts.get("scorer"),
            "details": tag_rows(facts.get("details", {})),
            "extract_rules": facts.get("extract") or None,
            "problem": entry.problem.reason if entry.problem else None,
            "created_at": entry.created_at,
            "version": version_of(entry.facts),
            "changes": in_words(entry.facts["changes"]) if "changes" in entry.facts else None,
            "is_latest": entry.latest_id is None,
            "stem": entry.stem,
        }
