"""What a sweep of prompts found: its runs ranked on each suite, and how to confirm the best."""

from collections.abc import Sequence

from benchlake.jobs.comparing.ranking import Ranking, rank_runs
from benchlake.jobs.split_roles import split_of, task_of
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import find_suite
from benchlake.warehouse.query.result import Result


def rank_sweep(context: Context, runs: Sequence[StoredRun], scores: Result) -> list[Ranking]:
    """A ranking for each suite. There is none while a run lacks its score, as before a judge has run."""
    by_suite: dict[str, dict[str, None]] = {}
    for run in runs:
        by_suite.setdefault(run.suite_id, {})[run.id] = None
    if any(row["rate"] is None for row in scores) or any(len(ids) < 2 for ids in by_suite.values()):
        return []
    return [rank_runs(context, list(ids)) for ids in by_suite.values()]


def how_to_confirm(context: Context, run: StoredRun) -> str:
    suite = find_suite(context, run.suite_id)
    held_out = split_of(context, task_of(suite), "held-out")
    other = held_out.name if held_out and held_out.sha256 != suite.sha256 else "SUITE"
    return (
        "These cases picked the best prompt, so its score is likely too high. Confirm it on another split: "
        f"add --confirm {other}, or run that prompt alone with --suite {other}."
    )
