"""One row per patch evaluation and regression suite: how its plan runs and judges that suite."""

from collections.abc import Iterator

from benchlake.warehouse.evidence.patches import list_evaluations
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

COLUMNS = {
    **dict.fromkeys(("evaluation_id", "suite", "suite_id", "suite_sha256", "scorer"), "VARCHAR"),
    **dict.fromkeys(("allowance", "max_new_tokens"), "INTEGER"),
    "max_drop_pp": "DOUBLE",
    "has_own_settings": "BOOLEAN",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    names = {suite.id: suite.name for suite in warehouse.catalogue.of_kind("suite")}
    for evaluation in list_evaluations(warehouse.catalogue):
        plan = evaluation.plan
        for suite in plan.regressions:
            yield {
                "evaluation_id": evaluation.id,
                "suite": names.get(suite.id, suite.name),
                "suite_id": suite.id,
                "suite_sha256": suite.sha256,
                "scorer": suite.scorer,
                "allowance": plan.thresholds.allowance,
                "max_new_tokens": suite.max_new_tokens or plan.protocol.max_new_tokens,
                "max_drop_pp": suite.max_drop_pp,
                "has_own_settings": suite.max_new_tokens is not None,
            }
