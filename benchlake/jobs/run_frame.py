"""A run's cases, outputs and verdicts as one Polars frame."""

import json
from collections.abc import Collection

import polars as pl

from benchlake.ingest.chat import content_text
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import find_run
from benchlake.warehouse.query.result import Result


def run_frame(context: Context, reference: str) -> pl.DataFrame:
    """It reads the lake's public part, so what a suite's disclosure level withholds is null."""
    run = find_run(context, reference)
    run.entry.require_sound()
    with context.warehouse() as warehouse:
        rows = warehouse.of_runs([run.id]).frame("select * from run_rows(?)", [run.id])
    return rows.select(
        "case_id",
        "trial",
        pl.col("messages").map_elements(last_turn, pl.String).alias("input"),
        pl.col("target").map_elements(without_quotes, pl.String),
        pl.exclude("case_id", "trial", "target", "messages"),
        "messages",
    )


def result_frame(result: Result, integers: Collection[str] = ()) -> pl.DataFrame:
    """The other columns are text, even where there are no rows to show that."""
    schema = {column: pl.Int64 if column in integers else pl.String for column in result.columns}
    return pl.DataFrame(result.rows, schema=schema)


def last_turn(messages: str) -> str | None:
    turns = json.loads(messages)
    return content_text(turns[-1].get("content")) if turns else None


def without_quotes(target: str) -> str | None:
    gold = json.loads(target)
    return gold if gold is None or isinstance(gold, str) else target
