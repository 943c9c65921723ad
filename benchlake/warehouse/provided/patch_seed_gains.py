"""The rows of `patch_seed_tests`. That query is slow to plan, so it runs only where a plan has seeds."""

from collections.abc import Iterator

from benchlake.warehouse.evidence.patches import list_evaluations, patch_run_ids
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

_FIGURES = """baseline_rate candidate_rate candidate_deviation difference ci_low ci_high p_value seed_share
    case_share"""
COLUMNS = {
    **dict.fromkeys(("evaluation_id", "verdict", "add_more", "advice"), "VARCHAR"),
    **dict.fromkeys(_FIGURES.split(), "DOUBLE"),
    "n_seeds": "INTEGER",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    if any(evaluation.plan.more_seeds for evaluation in list_evaluations(warehouse.catalogue)):
        yield from warehouse.of_runs(patch_run_ids(warehouse.catalogue)).select("patch_seed_tests")
