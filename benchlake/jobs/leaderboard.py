"""A leaderboard as the terminal shows it, and what a user could do next to fill it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchlake.config.board import BENCHMARKS
from benchlake.errors import suggest
from benchlake.site import board_table
from benchlake.site.formats import plural
from benchlake.warehouse.boards import read_board
from benchlake.warehouse.context import Context
from benchlake.warehouse.result import Result, Row

_EMPTY = """\
This leaderboard has no rows yet. Any of these adds one:
  benchlake bench MODEL --quick       speed, BFCL and the unhappy paths; add --endpoint URL for a server
  benchlake run MODEL --suite NAME    a suite of your own
  benchlake import PATH               lm-eval or Inspect logs, BFCL or tau-bench results"""
_REMEDIES = {
    "no speed": "A composite needs a speed: `benchlake speed MODEL --label LABEL` measures one for a row.",
    "no memory": "A composite needs memory: for a server that cannot be measured, give `benchlake speed` "
    "or `bench` its --pid or --declared-memory-mib.",
}


@dataclass(frozen=True, slots=True)
class Section:
    """One group of comparable rows."""

    heading: str
    table: Result
    notes: Sequence[str]


@dataclass(frozen=True, slots=True)
class Standings:
    board: Row
    """Its row of the `leaderboard_formulas` view."""
    rows: Result
    advice: Sequence[str]

    @property
    def formula(self) -> str:
        return f"{self.board['title']}: {board_table.formula_text(self.board)}"

    def sections(self, *, is_aligned: bool) -> Iterator[Section]:
        """Notes go under each table, which would otherwise be too wide to read."""
        groups = board_table.rank_groups(self.rows)
        for members in groups:
            table = board_table.text_table(self.board, members)
            notes = [f"{line['model']}: {line['notes']}." for line in table if line["notes"]]
            table = table.pick(*(column for column in table.columns if column != "notes"))
            heading = board_table.group_heading(members, len(groups))
            yield Section(heading, _aligned(table) if is_aligned else table, notes)


def read_standings(context: Context, name: str | None = None) -> Standings:
    with context.warehouse() as warehouse:
        board, rows = read_board(warehouse, name)
        others = [
            size
            for size in warehouse.select("board_sizes")
            if size["n_rows"] and size["board"] != board["board"]
        ]
        suites = [row["suite"] for row in warehouse.select("suites")]
    return Standings(board, rows, list(_advice(board, rows, others, suites)))


def _advice(board: Row, rows: Result, others: Sequence[Row], suites: Sequence[str]) -> Iterator[str]:
    components = [component["suite"] for component in board["components"]]
    for suite in components:
        if suite not in suites and suite not in BENCHMARKS:
            hint = suggest(suite, [*suites, *BENCHMARKS])
            yield f"Warning: this board names {suite!r}, and no suite has that name.{hint}"
    if not rows:
        yield _EMPTY
    reasons = {row["unranked_reason"] for row in rows}
    yield from (remedy for reason, remedy in _REMEDIES.items() if reason in reasons)
    if rows and not board["is_declared"] and not set(components) & set(BENCHMARKS):
        weights = ", ".join(f"{json.dumps(suite, ensure_ascii=False)} = 1" for suite in components)
        yield (
            "Runs with one --label share a row. To choose suites and weights, or to count speed and memory "
            "(weights of 1), add this to benchlake.toml:\n"
            f'  [[board]]\n  name = "mine"\n  suites = {{ {weights} }}\n  speed_weight = 0\n  cost_weight = 0'
        )
    for other in others:
        yield f"`benchlake leaderboard --board {other['board']}` shows {plural(other['n_rows'], 'row')} more."


def _aligned(table: Result) -> Result:
    """Numbers are text by now, so they are padded to line up on the right."""
    rows = [dict(row) for row in table]
    for column in set(table.columns).difference(board_table.WORDS):
        width = max(len(column), *(len(row[column] or "") for row in rows))
        for row in rows:
            row[column] = (row[column] or "—").rjust(width)
    return Result(table.columns, rows)
