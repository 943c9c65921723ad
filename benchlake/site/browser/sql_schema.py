"""What the SQL page offers a newcomer: the public views with their columns, and example queries."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

import duckdb

from benchlake.hashing import Json
from benchlake.site.browser.queries import QUERIES
from benchlake.warehouse.query.database import read_database
from benchlake.warehouse.query.relations import all_relations
from benchlake.warehouse.query.result import sql_literal
from benchlake.warehouse.query.warehouse import Warehouse

_PARAMETER = re.compile(r"\$(\w+)")


class Example(NamedTuple):
    title: str
    sql: str


def describe(database: Path) -> list[Json]:
    """Each public view and table macro: how to call it, its head comment and its columns."""
    with read_database(database) as connection:
        return [
            {
                "call": relation.signature,
                "about": relation.description.replace("`", ""),
                "query": None if "(" in relation.signature else f"select * from {relation.name} limit 100",
                "columns": _columns(connection, relation.signature),
            }
            for relation in all_relations().values()
            if relation.kind == "views"
        ]


def examples(warehouse: Warehouse) -> list[Example]:
    """The files of `sql/examples`, each titled by its comment. Some need two runs that can be compared."""
    pair = _comparable_pair(warehouse)
    found = []
    for path in sorted((QUERIES / "examples").glob("*.sql")):
        comment, sql = path.read_text(encoding="utf-8").strip().split("\n", 1)
        if pair or not _PARAMETER.search(sql):
            sql = _PARAMETER.sub(lambda match: sql_literal(pair[match[1]]), sql)
            found.append(Example(comment.removeprefix("-- "), sql))
    return found


def _columns(connection: duckdb.DuckDBPyConnection, call: str) -> list[tuple[str, str]]:
    """A macro's columns are found by binding it, without running it, to an empty text for each argument."""
    name, _, parameters = call.partition("(")
    if parameters:
        name += f"({', '.join(repr('') for parameter in parameters.split(',') if ':=' not in parameter)})"
    try:
        rows = connection.execute(f"describe from {name}").fetchall()
    except duckdb.Error:
        return []  # A macro that takes a list or a number is described by its comment alone.
    return [(column, "list" if kind.endswith("]") else kind.lower()) for column, kind, *_ in rows]


def _comparable_pair(warehouse: Warehouse) -> dict[str, str]:
    runs = warehouse.select("rank_groups").rows
    runs.sort(key=lambda run: (run["suite_id"], run["rank_group"], run["created_at"], run["run_id"]))
    for baseline, candidate in itertools.pairwise(runs):
        if baseline["basis"] == candidate["basis"]:
            return {"baseline": baseline["run_name"], "candidate": candidate["run_name"]}
    return {}
