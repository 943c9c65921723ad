"""The rows of `anytime_rate_intervals`. Its SQL is slow to plan, so a lake with no such run skips it."""

from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

COLUMNS = {"run_id": "VARCHAR", "ci_low": "DOUBLE", "ci_high": "DOUBLE"}


def rows(warehouse: Warehouse) -> list[Row]:
    run_ids = [run.id for run in warehouse.runs_in_scope() if run.facts["run"].get("until_decided")]
    return warehouse.of_runs(run_ids).select("anytime_rate_intervals").rows if run_ids else []
