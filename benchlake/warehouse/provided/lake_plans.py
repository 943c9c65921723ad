"""One row per patch evaluation: its plan, as first declared."""

import dataclasses
from collections.abc import Iterator

from benchlake.hashing import sha256_json
from benchlake.warehouse.evidence.patches import list_evaluations
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

_TEXT = """evaluation_id plan_sha256 patch problem base_model base_revision base_sha256 base_licence adapter
    adapter_sha256 rollback_risk dtype system suite suite_id suite_sha256 scorer regression_suite
    regression_suite_id regression_suite_sha256 regression_scorer train_suite"""
COLUMNS = {
    **dict.fromkeys(_TEXT.split(), "VARCHAR"),
    **dict.fromkeys(("version", "allowance", "max_new_tokens", "control_examples"), "INTEGER"),
    "min_gain_pp": "DOUBLE",
    "max_regression_rate": "DOUBLE",
    "binding": "VARCHAR[]",
    "leakage": "VARCHAR[]",
    "declared_at": "TIMESTAMP",
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for evaluation in list_evaluations(warehouse.catalogue):
        entry, plan = evaluation.entry, evaluation.plan
        row = {
            **dataclasses.asdict(plan.thresholds),
            **dataclasses.asdict(plan.subject),
            **dataclasses.asdict(plan.protocol),
            "evaluation_id": entry.id,
            # Hashed afresh: a plan that is not the one its runs name finds no runs, and so has no state.
            "plan_sha256": sha256_json(entry.history[0].facts["plan"]),
            "patch": plan.patch,
            "version": plan.number if plan.is_held_out else None,
            "problem": entry.problem.reason if entry.problem else None,
            "train_suite": plan.train.name,
            "leakage": plan.leakage,
            "declared_at": entry.created_at,
        }
        for prefix, suite in (("", plan.target), ("regression_", plan.regression)):
            row[f"{prefix}suite"], row[f"{prefix}scorer"] = suite.name, suite.scorer
            row[f"{prefix}suite_id"], row[f"{prefix}suite_sha256"] = suite.id, suite.sha256
        yield row
