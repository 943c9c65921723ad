"""The rows of a query, with the query that made them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Result:
    columns: Sequence[str]
    rows: list[Row]
    sql: str = ""
    """The query as a reader can paste it into `benchlake sql`."""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def one(self) -> Row:
        (row,) = self.rows
        return row

    def pick(self, *columns: str) -> "Result":
        return Result(columns, [{column: row[column] for column in columns} for row in self.rows], self.sql)


def sql_literal(value: object) -> str:
    """A value as SQL text, for showing a query. Queries that run take their values as parameters."""
    if value is None:
        return "null"
    if isinstance(value, bool | int | float):
        return repr(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(sql_literal(item) for item in value)}]"
    return "'" + str(value).replace("'", "''") + "'"
