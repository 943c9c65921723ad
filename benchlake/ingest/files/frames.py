"""The rows of a table that was saved as one JSON object, as pandas and Hugging Face datasets can write it."""

from collections.abc import Collection, Sequence

from benchlake.hashing import Json
from benchlake.ingest.files.grid import column_name


def rows_within(whole: dict[str, Json], expected: Collection[str]) -> list[Json] | None:
    """None where the object is itself one row."""

    def known(names: Collection[str]) -> int:
        return sum(column_name(name) in expected for name in names)

    values = list(whole.values())
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1 and known(lists[0][0]) > known(whole):
        return lists[0]
    names, data = whole.get("columns", ()), whole.get("data", ())
    if _is_list_of(names, str) and _is_list_of(data, list) and {len(row) for row in data} == {len(names)}:
        rows = [dict(zip(names, row, strict=True)) for row in data]
        return _with_index(whole.get("index") or (), rows)
    parts = {name: value for name, value in whole.items() if isinstance(value, dict) and value}
    inner = list(dict.fromkeys(key for part in parts.values() for key in part))
    is_grid = len(parts) == len(whole) and all(len(part) * 2 > len(inner) for part in parts.values())
    if parts and (is_grid or (len(parts) > 1 and _counts_rows(inner))):
        if _counts_rows(list(parts)) or (not _counts_rows(inner) and known(inner) > known(parts)):
            return _with_index(list(parts), list(parts.values()))
        rows = [{name: part[key] for name, part in parts.items() if key in part} for key in inner]
        return _with_index(inner, rows)
    is_chat = any("role" in messages[0] or "from" in messages[0] for messages in lists)
    if len(values) > 1 and _is_list_of(values, list) and len(set(map(len, values))) == 1 and not is_chat:
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    return None


def _is_list_of(value: Json, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _counts_rows(index: Sequence[Json]) -> bool:
    return all(str(label).isdecimal() for label in index)


def _with_index(index: Sequence[Json], rows: list[Json]) -> list[Json]:
    """An index that names the rows, and does not merely count them, gives their ids."""
    if len(index) != len(rows) or _counts_rows(index) or "id" in map(column_name, rows[0]):
        return rows
    return [{"id": label, **row} for label, row in zip(index, rows, strict=True)]
