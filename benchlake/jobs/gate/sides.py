"""Find one side of a gate: in the lake, by run or by label, or in a file of scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from benchlake.console import warn
from benchlake.errors import BenchlakeError, first_few, suggest
from benchlake.hashing import sha256_json
from benchlake.ingest.gate_files import BUDGET_KEYS, Budget, F1Part, Passes, read_scores
from benchlake.jobs.gate.setup import setup_of
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import find_run
from benchlake.warehouse.evidence.suites import find_suite
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse


def find_side(context: Context, references: Sequence[str], *, is_baseline: bool) -> list[Passes]:
    """Several runs or files on one suite are that suite's passes."""
    found: list[Passes] = []
    with context.warehouse() as warehouse:
        for reference in dict.fromkeys(references):
            if path := find_file(context, reference):
                read = read_scores(path, is_baseline=is_baseline)
                found += [_with_lake(context, warehouse, passes) for passes in read]
            else:
                found += [
                    _of_run(context, warehouse, run) for run in _find_runs(context, warehouse, reference)
                ]
    groups = defaultdict(list)
    for passes in found:
        groups[passes.suite, passes.metric].append(passes)
    joined = [_joined(members) for members in groups.values()]
    for passes in joined:
        _warn_of_several_models(context, passes)
    return joined


def _warn_of_several_models(context: Context, passes: Passes) -> None:
    sources = [find_run(context, run_id).spec.provenance for run_id in passes.run_ids]
    if len({(one.weights_sha256, one.adapter_sha256, one.recipe.get("seed")) for one in sources}) > 1:
        warn(
            f"The passes on {passes.suite!r} come from different weights, and the gate's tests do not allow "
            "for that. To compare training seeds, use `benchlake compare a-1,a-2 b-1,b-2`."
        )


def find_file(context: Context, reference: str) -> Path | None:
    return next((path for path in (Path(reference), context.root / reference) if path.is_file()), None)


def _find_runs(context: Context, warehouse: Warehouse, reference: str) -> list[Row]:
    """A run; or a label's fullest, then newest, run on its latest version of each suite, even if damaged."""
    runs = warehouse.select("present_runs").rows
    if named := [run for run in runs if run["run_name"] == reference]:
        return named
    labelled = [run for run in runs if run["label"] == reference and not run["arm"]]
    if any(run["has_rate"] for run in labelled):
        if rateless := sorted({run["suite"] for run in labelled if not run["has_rate"]}):
            warn(f"The gate leaves out {first_few(rateless)}, where a case is neither right nor wrong.")
        labelled = [run for run in labelled if run["has_rate"]]
    if labelled:
        suites = {suite["suite_id"]: suite for suite in warehouse.select("lake_suites")}
        versions = {key: suite["version"] for key, suite in suites.items()}
        labelled.sort(
            key=lambda run: (not run["is_anytime"], versions.get(run["suite_id"], 0), run["n"] or 0)
        )
        return list({suites.get(run["suite_id"], {}).get("stem"): run for run in labelled}.values())
    if any(run["run_id"].startswith(reference) for run in runs) and reference:
        return warehouse.select("present_runs", run_id=find_run(context, reference).id).rows
    known = {run[key] for run in runs for key in ("run_name", "label") if run[key]}
    raise BenchlakeError(f"{reference!r} is no file, no run and no label.{suggest(reference, known)}")


def _of_run(context: Context, warehouse: Warehouse, run: Row) -> Passes:
    if run["status"] != "finished":
        raise BenchlakeError(
            f"The run {run['run_name']!r} is {run['status']}, so it has no score to gate on."
        )
    if run["is_anytime"]:
        raise BenchlakeError(
            f"The run {run['run_name']!r} was made with --until-decided, and the gate's rules need cases "
            "that were fixed beforehand. Extend it with `benchlake run --continue`, and gate the new run."
        )
    if not run["has_rate"]:
        raise BenchlakeError(
            f"The run {run['run_name']!r} has no rate to gate on, as its cases are neither right nor wrong. "
            "Test its figure with `benchlake compare`."
        )
    passes = warehouse.select("pass_scores", run_id=run["run_id"])
    cases = warehouse.of_runs([run["run_id"]]).select("case_scores")
    stored = find_run(context, run["run_id"])
    spec = stored.spec
    decoding, details = spec.provenance.decoding, spec.provenance.details
    recorded = {
        **{key: details.get(f"budget.{key}") for key in BUDGET_KEYS},
        **{key: decoding.get(key) for key in ("temperature", "top_p", "max_new_tokens")},
        "sampling_seed": decoding.get("seed"),
        "max_steps": details.get("max_steps", details.get("budget.max_steps")),
    }
    return Passes(
        suite=find_suite(context, run["suite_id"]).entry.stem,
        scores=[Fraction(row["rate"]).limit_denominator(max(10**7, row["n"])) for row in passes],
        n_cases=run["n"],
        budget={key: value for key, value in recorded.items() if value is not None},
        # Result files hold this hash, so it still leaves out the basis's last part, the scorer's version.
        basis=sha256_json([*run["basis"][:-1], details.get("user_simulator")]),
        n_failures=sum(row["n_infrastructure"] for row in passes),
        run_ids=[run["run_id"]],
        marks=run["marks"],
        suite_id=run["suite_id"],
        case_scores=dict(sorted((row["case_id"], row["score"]) for row in cases)),
        setup=setup_of(context, stored),
    )


def _with_lake(context: Context, warehouse: Warehouse, passes: Passes) -> Passes:
    """Pairing takes families and slices from the lake's suite. An older file's runs can give its cases."""
    if passes.case_scores:
        has_suite = warehouse.select("lake_suites", suite_id=str(passes.suite_id), problem=None)
        return passes if has_suite else replace(passes, case_scores={})
    if passes.metric is None and (again := runs_behind(context, passes)):
        return replace(passes, suite_id=again.suite_id, case_scores=again.case_scores, setup=again.setup)
    return passes


def runs_behind(context: Context, passes: Passes) -> Passes | None:
    """The runs of a gate-result.json, if this lake holds them and they still score what the file says."""
    if not (ids := list(passes.earlier_run_ids)):
        return None
    with context.warehouse() as warehouse:
        runs = warehouse.select("present_runs", run_id=ids, status="finished")
        if len(runs) != len(set(ids)):
            return None
        again = _joined([_of_run(context, warehouse, run) for run in runs])
    if passes.metric:
        is_same = again.case_scores == passes.case_scores
    else:
        is_same = sorted(again.scores) == sorted(passes.scores)
    return again if is_same and again.basis == passes.basis else None


def _joined(members: Sequence[Passes]) -> Passes:
    first = members[0]
    if any(
        (other.basis, other.n_cases, _unseeded(other.budget))
        != (first.basis, first.n_cases, _unseeded(first.budget))
        for other in members
    ):
        raise BenchlakeError(
            f"The passes given for {first.suite!r} differ in their cases, scorer or budget, so they are "
            "not repeats of one thing. Give only those that are."
        )
    scores = [score for member in members for score in member.scores]
    is_paired = all(member.case_scores.keys() == first.case_scores.keys() for member in members)
    return replace(
        first,
        scores=scores,
        case_scores={
            key: sum(member.case_scores[key] * len(member.scores) for member in members) / len(scores)
            for key in (first.case_scores if is_paired and scores else ())
        },
        n_failures=sum(member.n_failures for member in members),
        run_ids=[run_id for member in members for run_id in member.run_ids],
        earlier_run_ids=[run_id for member in members for run_id in member.earlier_run_ids],
        n_pooled=first.n_pooled and sum(member.n_passes for member in members),
        f1_parts=None if first.f1_parts is None else _mean_parts(members),
        marks="; ".join(dict.fromkeys(member.marks for member in members if member.marks)) or None,
    )


def _mean_parts(members: Sequence[Passes]) -> list[F1Part]:
    if not all(member.f1_parts for member in members):
        return []
    parts = (part for member in members for part in member.f1_parts or ())
    return [F1Part(case, name, *(count / len(members) for count in counts)) for case, name, *counts in parts]


def _unseeded(budget: Budget) -> Budget:
    """Repeats are meant to differ in their seed. The first one's stands for all."""
    return {key: value for key, value in budget.items() if key != "sampling_seed"}
