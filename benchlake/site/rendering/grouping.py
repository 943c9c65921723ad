"""Split one query's rows among many pages, so that each view is read only once."""

from collections import defaultdict
from dataclasses import replace

from benchlake.warehouse.query.result import Result, Row, sql_literal

ROWS_PER_PAGE = 250


class Groups:
    """Rows by the value of a column. Each group's query is the one that gives just its rows."""

    def __init__(self, result: Result, column: str) -> None:
        self._result = result
        self._column = column
        self._rows: dict[object, list[Row]] = defaultdict(list)
        for row in result:
            self._rows[row[column]].append(row)

    def __getitem__(self, value: object) -> Result:
        word = "and" if " where " in self._result.sql else "where"
        sql = f"{self._result.sql} {word} {self._column} = {sql_literal(value)}"
        return Result(self._result.columns, self._rows.get(value, []), sql)

    def all(self) -> list[Result]:
        return [self[value] for value in self._rows]


def paginate(path: str, result: Result) -> dict[str, Result]:
    """A long table as several pages, by path. An empty table still gives one page."""
    starts = range(0, len(result) or 1, ROWS_PER_PAGE)
    return {
        path if number == 1 else f"{path}page/{number}/": replace(
            result, rows=result.rows[start : start + ROWS_PER_PAGE]
        )
        for number, start in enumerate(starts, 1)
    }
