"""Refuse SQL that could write."""

import re

import duckdb

from benchlake.errors import BenchlakeError

_TOKEN = re.compile(rb'"(?:[^"]|"")*"|\w+|.', re.DOTALL)
_READING = {"SELECT", "MULTI", "EXPLAIN"}
"""DuckDB counts `describe`, `show` and `summarize` as SELECT, and `pivot` as MULTI."""
_FIRST_WORDS = {"(", "describe", "from", "pivot", "select", "show", "summarize", "unpivot", "values", "with"}
_WRITING_WORDS = {"copy", "delete", "insert", "merge", "truncate", "update"}
_WRITING_FUNCTIONS = {"enable_logging", "enable_profiling", "json_execute_serialized_sql", "query"}
"""These run SQL that is given as text, or write to a path of the caller's choice."""


def reading_statements(connection: duckdb.DuckDBPyConnection, sql: str) -> list[str]:
    """Split a script into statements, and refuse all of it if any could write."""
    statements = connection.extract_statements(sql)
    if not statements:
        raise BenchlakeError("The query is empty.")
    for statement in statements:
        if statement.type.name not in _READING or _writes(_words(statement.query)):
            raise BenchlakeError(
                "SQL can only read here, so that it cannot change the lake. "
                "To save a result, use --format csv or json and redirect the output."
            )
    return [statement.query for statement in statements]


def _words(statement: str) -> list[str]:
    data = statement.encode()
    matches = (
        _TOKEN.match(data, start)
        for start, kind in duckdb.tokenize(statement)
        if kind != duckdb.token_type.comment
    )
    return [match[0].decode(errors="replace").strip('"').lower() for match in matches if match]


def _writes(words: list[str]) -> bool:
    first = next((word for word in words if word not in ("explain", "analyze")), "")
    # The body of a common table expression may be a statement that writes, `copy` among them.
    return first not in _FIRST_WORDS or any(
        (before in ("as", "materialized") and word == "(" and after in _WRITING_WORDS)
        or (word in _WRITING_FUNCTIONS and after == "(")
        for before, word, after in zip(["", *words], words, words[1:], strict=False)
    )
