"""Verdicts from stored outputs, with no model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from benchlake.suites.case import Suite
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun, judge, load_outputs, scorer_facts
from benchlake.warehouse.store import parquet
from benchlake.warehouse.store.tables import VERDICTS


class Differences(NamedTuple):
    """Public ids of the cases whose verdict, if it were computed now, would differ from the stored one."""

    in_score: list[str]
    in_any_fact: list[str]


class Rescored(NamedTuple):
    run: StoredRun
    differences: Differences
    is_changed: bool


def find_differences(context: Context, run: StoredRun, suite: Suite) -> Differences:
    return _compare(context, run, suite, _verdicts(context, run, suite, run.scorer))


def rescore_run(context: Context, run: StoredRun, suite: Suite, scorer_name: str | None = None) -> Rescored:
    """Append new verdicts, unless the scorer and all its verdicts are what the run has already."""
    scorer = context.scorer(scorer_name or run.scorer)
    rows = list(_verdicts(context, run, suite, scorer.name))
    differences = _compare(context, run, suite, iter(rows))
    facts = {"scorer": scorer_facts(scorer)}
    if not differences.in_any_fact and facts["scorer"] == run.entry.facts["scorer"]:
        return Rescored(run, differences, is_changed=False)
    with context.lake.transaction():
        files = context.lake.write_table(VERDICTS, run.id, rows, suite.facts.disclosure)
        entry = context.lake.amend(run.entry, "rescore", facts=facts, files=files)
    return Rescored(StoredRun(entry), differences, is_changed=True)


def _verdicts(context: Context, run: StoredRun, suite: Suite, scorer_name: str) -> Iterator[dict[str, Any]]:
    scorer, outputs = context.scorer(scorer_name), load_outputs(context, run, suite)
    return judge(run.id, suite, outputs, scorer, scorer.settle(outputs, run.spec.scorer_options))


def _compare(context: Context, run: StoredRun, suite: Suite, rows: Iterator[dict[str, Any]]) -> Differences:
    """Compare public forms, since those are what figures come from."""
    fresh = parquet.public_form(parquet.to_frame(VERDICTS, rows), VERDICTS, suite.facts.disclosure)
    stored = context.lake.read_table(run.entry.require_file(VERDICTS.name))
    facts = [column for column in VERDICTS.columns if column != "detail"]
    return Differences(
        parquet.differing_cases(stored, fresh, ["score"]), parquet.differing_cases(stored, fresh, facts)
    )
