"""The two sides of one check, each scored in the check's metric."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from benchlake.config.gate import GateSuite
from benchlake.errors import BenchlakeError, first_few
from benchlake.ingest.gate_files import F1Part, Passes
from benchlake.jobs.gate.sides import runs_behind
from benchlake.scoring.registry import is_imported
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import find_suite, has_cases

ACCURACY = "accuracy"
_NEVER_ACCURACY = "macro_f1 weighted_f1 token_f1 field_accuracy key_micro_f1 value_micro_f1 value_macro_f1"
"""Another harness may call a run's score anything but one of these."""


def sides_of(
    context: Context, check: GateSuite, baseline: Sequence[Passes], candidate: Sequence[Passes]
) -> tuple[GateSuite, Passes | None, Passes | None]:
    """The check and its two sides. A check with no metric takes the one that a side's file names."""
    sides = [_pick(check, baseline), _pick(check, candidate)]
    present = [side for side in sides if side]
    metric = check.metric or next((side.metric for side in present if side.metric), ACCURACY)
    has_score_file = any(side.basis is None for side in present)
    before, after = (side and _in_metric(context, side, metric, has_score_file) for side in sides)
    if any(side and side.basis and side.metric for side in (before, after)):
        check = replace(check, metric=metric)
    return check, before, after


def _pick(check: GateSuite, side: Sequence[Passes]) -> Passes | None:
    wanted = check.metric
    found = [each for each in side if each.suite == check.name]
    # An earlier gate may have checked one suite in several metrics.
    if found and all(each.basis and not each.run_ids for each in found):
        found = [each for each in found if (each.metric or ACCURACY) == (wanted or ACCURACY)] or found
    found = [each for each in found if wanted is None or each.metric in (wanted, None)]
    if len(found) > 1:
        metrics = first_few([each.metric for each in found])
        raise BenchlakeError(f"{check.name!r} has the metrics {metrics}. Choose one with --metric.")
    return found[0] if found else None


def _in_metric(context: Context, passes: Passes, metric: str, has_score_file: bool) -> Passes:
    if passes.basis is None or metric == ACCURACY:
        return passes
    is_measured = passes.metric is not None
    if is_measured and not passes.lacks_f1_parts:
        return passes
    runs = passes if passes.run_ids else runs_behind(context, passes)
    if runs and (measured := _measured(context, runs, metric)):
        return replace(measured, run_ids=passes.run_ids, earlier_run_ids=passes.earlier_run_ids)
    if is_measured or _is_name_of_its_score(context, passes, metric, has_score_file):
        return passes
    if runs is None:
        raise BenchlakeError(
            f"The gate-result.json holds only the accuracy on {passes.suite!r}, and its runs are not in this "
            f"lake. Write it again with `benchlake gate --metric {metric}`, or give the runs."
        )
    suite = find_suite(context, str(runs.suite_id))
    with context.warehouse(private=True) as warehouse:
        rows = warehouse.of_runs(runs.run_ids).select("gate_metric_names", list(runs.run_ids))
    known = [row["metric"] for row in rows] + list(filter(None, [suite.facts.details.get("metric")]))
    absent = "" if has_cases(context, suite) else " F1 over labels needs the lake's private part."
    raise BenchlakeError(
        f"The runs on {passes.suite!r} have no metric {metric!r}; they have {first_few(known, 20)}.{absent} "
        "Name one of those, or leave the suite out by naming the others with --suite."
    )


def _measured(context: Context, runs: Passes, metric: str) -> Passes | None:
    """The metric as `benchlake compare` has it: one value over all passes."""
    ids = list(runs.run_ids)
    for is_private in (False, True):
        with context.warehouse(private=is_private) as whole:
            warehouse = whole.of_runs(ids)
            if not (found := warehouse.select("gate_metric_names", ids, metric=metric)):
                continue
            if found.one()["is_mean"]:
                cases = warehouse.select("gate_mean_metric", ids, metric).rows
                value, scores = cases[0]["value"], {row["case_id"]: row["score"] for row in cases}
                measured = replace(runs, case_scores=scores)
            else:
                row = warehouse.select("gate_f1_metric", ids, metric).one()
                value, measured = row["value"], replace(runs, f1_parts=[F1Part(*p) for p in row["parts"]])
        return replace(
            measured,
            metric=metric,
            scores=[Fraction(value or 0).limit_denominator(10**7)],
            n_pooled=runs.n_passes,
            is_private=is_private,
        )
    return None


def _is_name_of_its_score(context: Context, passes: Passes, metric: str, has_score_file: bool) -> bool:
    """Whether `metric` is another harness's name, such as `acc`, for the score that the runs have."""
    with context.warehouse() as warehouse:
        suites = warehouse.select("lake_suites", suite_id=str(passes.suite_id), problem=None)
    facts = find_suite(context, str(passes.suite_id)).facts if suites else None
    recorded = facts and facts.details.get("metric")
    # lm-eval's names carry their filter after a comma.
    if recorded and metric.partition(",")[0] == recorded.partition(",")[0]:
        return metric == recorded or "," not in metric or "," not in recorded
    is_foreign = facts is None or bool(facts.benchmark) or is_imported(facts.scorer)
    return (has_score_file or (is_foreign and not recorded)) and metric not in _NEVER_ACCURACY.split()
