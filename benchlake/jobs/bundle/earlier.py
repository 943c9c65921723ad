"""Check a bundle whose intervals and tests were made by a method that has since been corrected."""

import csv
import json
from pathlib import Path

from benchlake.hashing import Json

_CORRECTED = (
    *("ci_low", "ci_high", "design_effect", "standard_error", "detectable_difference"),
    *("p_value", "method", "verdict", "caution"),
)
"""Suffixes of the columns whose values the correction changed."""


def agrees_apart_from_corrections(stated: Path, fresh: Path) -> bool:
    """Whether a file of such a bundle has the counts and rates of the one that is written today."""
    if not (stated.is_file() and fresh.is_file()):
        return False
    try:
        if stated.suffix == ".csv":
            return _tables_agree(_rows(stated), _rows(fresh))
        return stated.suffix == ".json" and _without_intervals(stated) == _without_intervals(fresh)
    except (ValueError, csv.Error):
        return False


def _tables_agree(stated: list[dict[str, str]], fresh: list[dict[str, str]]) -> bool:
    """Today's table may have more columns, and leaves out the slices of a tag that no two cases share."""
    sliced = {(row.get("run_id"), row.get("dimension")) for row in fresh}
    stated = [
        row
        for row in stated
        if "dimension" not in row or row.get("n") != "1" or (row.get("run_id"), row["dimension"]) in sliced
    ]
    return len(stated) == len(fresh) and all(
        value == new.get(column) or str(column).endswith(_CORRECTED)
        for old, new in zip(stated, fresh, strict=True)
        for column, value in old.items()
    )


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _without_intervals(path: Path) -> Json:
    return json.loads(path.read_bytes(), object_hook=lambda item: item | {"confidence_interval": None})
