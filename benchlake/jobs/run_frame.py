"""A run's cases, outputs and verdicts as one Polars frame."""

import json

import polars as pl

from benchlake.ingest.chat import content_text
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import find_run


def run_frame(context: Context, reference: str) -> pl.DataFrame:
    """It reads the lake's public part, so what a suite's disclosure level withholds is null."""
    run = find_run(context, reference)
    run.entry.require_sound()
    with context.warehouse() as warehouse:
        rows = warehouse.of_runs([run.id]).frame("select * from run_rows(?)", [run.id])
    return rows.select(
        "case_id",
        "trial",
        pl.col("messages").map_elements(_last_turn, pl.String).alias("input"),
        pl.col("target").map_elements(_without_quotes, pl.String),
        pl.exclude("case_id", "trial", "target", "messages"),
        "messages",
    )


def _last_turn(messages: str) -> str | None:
    turns = json.loads(messages)
    return content_text(turns[-1].get("content")) if turns else None


def _without_quotes(target: str) -> str | None:
    gold = json.loads(target)
    return gold if gold is None or isinstance(gold, str) else target
