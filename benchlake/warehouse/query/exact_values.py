"""Cast a query's result so that Python receives every value unchanged.

DuckDB's Python client reads a month as 30 days and infinity as the year 9999, drops nanoseconds, and needs
a further library for time zones. DuckDB writes the values of such types as text instead.
"""

import duckdb
from duckdb.sqltypes import DOUBLE, VARCHAR, DuckDBPyType

_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_EXACT = {"null", "boolean", "varchar", "double", "decimal", *_INTEGERS, *(f"u{name}" for name in _INTEGERS)}


def with_exact_values(rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """The same columns in order, though not by name. Numbers, lists, structs and maps keep their kind."""
    if all(_target(kind, VARCHAR) == kind for kind in rows.types):
        return rows
    # By way of its text, the 32-bit float 0.1 becomes the double 0.1 and not 0.10000000149011612.
    return rows.project(
        *(
            duckdb.SQLExpression(f"#{place}").cast(_target(kind, VARCHAR)).cast(_target(kind, DOUBLE))
            for place, kind in enumerate(rows.types, 1)
        )
    )


def _target(kind: DuckDBPyType, for_float: DuckDBPyType) -> DuckDBPyType:
    if kind.id in _EXACT:
        return kind
    if kind.id == "float":
        return for_float
    if kind.id not in ("list", "array", "map", "struct", "tuple"):
        return VARCHAR
    children = [(name, child) for name, child in kind.children if isinstance(child, DuckDBPyType)]
    targets = [_target(child, for_float) for _, child in children]
    if targets == [child for _, child in children] and kind.id != "map":
        return kind
    if kind.id in ("list", "array"):
        return duckdb.list_type(targets[0])
    if kind.id == "map":
        return duckdb.map_type(VARCHAR, targets[1])
    names = [name for name, _ in children]
    return duckdb.struct_type(dict(zip(names, targets, strict=True))) if all(names) else VARCHAR
