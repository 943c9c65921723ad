"""Compare two runs, or two groups of seeds, case by case, and say what that shows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from benchlake.errors import BenchlakeError, first_few
from benchlake.formatting import DASH, change, figure, number, p_value, plural, ratio
from benchlake.jobs.comparing.latest_version import on_latest_version
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.run_groups import Side, find_side
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import find_suite
from benchlake.warehouse.query.result import Result, Row
from benchlake.warehouse.query.warehouse import Warehouse

_ONLY_FOR_ACCURACY = """both baseline_only candidate_only neither baseline_correct candidate_correct net_cases
    retained standard_error design_effect"""
_KEY_FACTS = {
    "weights": ("weights_sha256",),
    "prompt": ("chat_template_sha256", "system_prompt_sha256"),
    "decoding settings": ("decoding.",),
}
"""What two runs must record before we say that they have the same provenance, with the facts' prefixes."""


@dataclass(frozen=True, slots=True)
class Comparison:
    row: Row
    """The row of `comparison` or `group_comparison`; with a margin, also `margin` and `is_no_worse`."""
    provenance: Result
    """The facts that the runs do not share: those that differ, and those that only one records."""
    unrecorded: Sequence[str]
    """What neither run says about how it was made, in words."""
    run_ids: Sequence[str] = ()
    version_note: str | None = None
    """Where a run is on an earlier version of its suite: whether it was carried over to the latest."""

    @property
    def summary(self) -> str:
        """The verdict in plain words, with what qualifies it."""
        return " ".join(filter(None, [*_sentences(self.row), self.version_note]))

    @property
    def provenance_summary(self) -> str:
        """The sentence above `provenance`, or in its place where it has no rows."""
        names = " or ".join(self.unrecorded).replace(" or ", ", ", max(len(self.unrecorded) - 2, 0))
        unknown = f"Neither run records its {names}, so they may differ there."
        if self.provenance:
            heading = "What the runs did not share (a dash is a fact that a run does not record):"
            return f"{unknown} {heading}" if self.unrecorded else heading
        return unknown if self.unrecorded else "The runs record the same provenance."

    def as_object(self) -> Row:
        return {**self.row, "summary": self.summary, "provenance_differences": self.provenance.rows}

    def scores(self) -> Result:
        """The two runs side by side, as text."""
        interval = "95% interval, allowing for families" if self.row["n_families"] else "95% interval"
        if "seed_share" in self.row:
            interval = "95% interval, over seeds and cases"
        is_rate = self.row.get("is_rate", True)
        rows = [
            {
                "role": side,
                "run": self.row[side],
                "correct": ratio(self.row[f"{side}_correct"], self.row["n"]),
                self.row.get("metric", "rate"): figure(self.row[f"{side}_rate"], is_rate),
                interval: _span(self.row[f"{side}_ci_low"], self.row[f"{side}_ci_high"], is_rate),
                "deviation over seeds": figure(self.row.get(f"{side}_deviation")).replace("%", " points"),
                "marks": self.row[f"{side}_marks"],
            }
            for side in ("baseline", "candidate")
        ]
        shown = [column for column in rows[0] if any(row[column] not in (None, DASH) for row in rows)]
        return Result(shown, rows)

    def outcomes(self) -> Result | None:
        """The four paired counts, where cases are simply right or wrong."""
        names = {
            "both": "both right",
            "baseline_only": "baseline only",
            "candidate_only": "candidate only",
            "neither": "both wrong",
        }
        counts = {name: self.row[column] for column, name in names.items()}
        return None if self.row["both"] is None else Result(list(counts), [counts])


def compare_runs(
    context: Context,
    baseline: Side,
    candidate: Side,
    *,
    overlap: bool = False,
    margin: float | None = None,
    metric: str | None = None,
) -> Comparison:
    """`margin` is the drop, in percentage points, that would still count as no worse."""
    if margin is not None and not 0 <= margin <= 100:
        raise BenchlakeError(f"--margin is a drop from 0 to 100 points, not {margin}.")
    catalogue = context.lake.catalogue()
    runs = [StoredRun(run) for side in (baseline, candidate) for run in find_side(catalogue, side)]
    for run in runs:
        run.entry.require_sound()
    with on_latest_version(context, runs, overlap=overlap) as carried:
        overlap = overlap or carried.is_partial
        found = compare_as_stored(carried.context, baseline, candidate, overlap, margin, metric)
    return replace(found, version_note=carried.note)


def compare_as_stored(
    context: Context, baseline: Side, candidate: Side, overlap: bool, margin: float | None, metric: str | None
) -> Comparison:
    """Compare the runs on the version of the suite that they are stored under."""
    catalogue = context.lake.catalogue()
    sides = [find_side(catalogue, side) for side in (baseline, candidate)]
    runs = [run for side in sides for run in side]
    # F1 needs the gold labels, which a suite that is not open keeps in the lake's private part.
    is_private = metric is not None and any(file.is_private for run in runs for file in run.files)
    with context.warehouse(private=is_private) as warehouse:
        ids = [run.id for run in runs]
        pair = warehouse.of_runs(ids)
        suite = find_suite(context, runs[0].facts["suite_id"]).facts
        metric = metric or suite.headline_metric
        if len(ids) > 2:
            groups = [[run.id for run in side] for side in sides]
            row = _of_groups(pair, groups, overlap, metric)
            facts = pair.select("group_provenance_diff", *groups)
        else:
            row = _of_runs(pair, ids, overlap, metric, suite.has_rate)
            facts = pair.select("provenance_diff", *ids)
        if margin is not None and not row.get("is_rate", True):
            raise BenchlakeError(f"--margin is in percentage points, and {metric} is not a rate.")
        if margin is not None:
            row |= warehouse.select("margin_check", row["ci_low"], margin / 100).one()
    unrecorded = [
        name for name, starts in _KEY_FACTS.items() if not any(f["fact"].startswith(starts) for f in facts)
    ]
    unshared = Result(facts.columns, [fact for fact in facts if fact["status"] != "same"])
    return Comparison(row, unshared.pick("fact", "baseline_value", "candidate_value"), unrecorded, ids)


def _of_runs(pair: Warehouse, ids: Sequence[str], overlap: bool, metric: str | None, has_rate: bool) -> Row:
    row = pair.select("comparison", *ids, overlap).one() if has_rate else _unrated(pair, ids, overlap)
    if metric is not None:
        row |= _in_metric(pair, row, metric, overlap)
    for warning in pair.select("seed_warning", *ids):
        row["caution"] = " ".join(filter(None, [row["caution"], warning["statement"]]))
    return row


def _of_groups(runs: Warehouse, groups: Sequence[list[str]], overlap: bool, metric: str | None) -> Row:
    """The row keeps the keys of a comparison of two runs. Those that count right and wrong cases are NULL."""
    if metric is not None:
        _require_metric(metric, {row["metric"] for row in runs.select("metrics", run_id=groups[0][0])})
    row = runs.select("group_comparison", *groups, overlap, metric or "accuracy").one()
    unknown = dict.fromkeys([*_ONLY_FOR_ACCURACY.split(), "size_ratio"])
    return row | unknown | ({"metric": metric} if metric else {})


def _unrated(pair: Warehouse, ids: Sequence[str], overlap: bool) -> Row:
    """What `comparison` says of two runs besides their rates, for a suite that has none."""
    sides, n = (
        pair.select("compared_runs", *ids, overlap).one(),
        len(pair.select("paired_cases", *ids, overlap)),
    )
    row = {name: sides[name] for name in ("suite", "size_ratio")} | {"n": n, "n_families": None}
    for side in ("baseline", "candidate"):
        row |= {side: sides[f"{side}_name"], f"{side}_unpaired": sides[f"{side}_n"] - n}
        row |= {key: sides[key] for key in (f"{side}_id", f"{side}_marks")}
    return row


def _in_metric(pair: Warehouse, accuracy: Row, metric: str, overlap: bool) -> Row:
    """What takes the place of the figures on accuracy. Those that count right and wrong cases are NULL."""
    if metric == "accuracy" and "difference" in accuracy:
        return {"metric": metric}
    ids = {side: accuracy[f"{side}_id"] for side in ("baseline", "candidate")}
    tested = {row["metric"]: row for row in pair.select("metric_comparisons", *ids.values(), overlap)}
    _require_metric(metric, tested)
    row = {**dict.fromkeys(_ONLY_FOR_ACCURACY.split()), **tested[metric]}
    row["n"] = row["n"] or accuracy["n"]
    values = {row["run_id"]: row for row in pair.select("metrics", metric=metric)}
    for side, run_id in ids.items():
        row[f"{side}_rate"] = row.pop(f"{side}_value")
        for end in ("ci_low", "ci_high"):
            row[f"{side}_{end}"] = None if accuracy[f"{side}_unpaired"] else values[run_id][end]
    return row


def _require_metric(metric: str, known: Collection[str]) -> None:
    if metric not in known:
        raise BenchlakeError(
            f"These runs have no metric {metric!r}; they have {first_few(sorted(known), 20)}. F1 over labels "
            "needs the label or choice scorer and, for a suite that is not open, the lake's private part."
        )


def evidence(row: Row) -> str:
    """The interval, p-value and method of a row of `comparison`."""
    low, high = (change(row[end], row.get("is_rate", True)) for end in ("ci_low", "ci_high"))
    return f"95% interval {low} to {high}, {p_clause(row['p_value'])}; {row['method']}"


def p_clause(p: float | None) -> str:
    """Such as `p = 0.03` or `p < 1e-300`."""
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def _sentences(row: Row) -> Iterator[str | None]:
    baseline, candidate = row["baseline"], row["candidate"]
    families = f" in {plural(row['n_families'], 'family', 'families')}" if row["n_families"] else ""
    is_rate, is_group = row.get("is_rate", True), "seed_share" in row
    unit = f"{'points of' if is_rate else 'in'} {row['metric']}" if "metric" in row else "points"
    size = f"{change(row['difference'], is_rate)} {unit}"
    if row["p_value"] is None:
        yield f"{candidate} differs from {baseline} by {size}. A figure over a whole corpus is not tested."
        return
    seeds = f", {plural(row['candidate_seeds'], 'run')} against {row['baseline_seeds']}" if is_group else ""
    gap = f"{size} on {plural(row['n'], 'case')}{families}{seeds} ({evidence(row)})."
    if row["verdict"] in ("better", "worse"):
        yield f"{candidate} is {row['verdict']} than {baseline}: {gap}"
    else:
        yield f"There is no detectable difference between {candidate} and {baseline}: {gap}"
        yield "That does not show that they are equal."
        if row["detectable_difference"] is not None:
            smallest = number(100 * row["detectable_difference"], 1)
            data = "seeds and cases" if is_group else "cases"
            yield f"The smallest difference that these {data} would reliably show is about {smallest} points."
    yield row.get("advice")
    yield row["caution"]
    if "margin" in row:
        shown = "is no worse" if row["is_no_worse"] else "is not shown to be no worse"
        yield f"At a margin of {100 * row['margin']:g} points, {candidate} {shown}."
    if row["baseline_unpaired"] or row["candidate_unpaired"]:
        yield (
            f"Only shared cases count: this leaves out {row['baseline_unpaired']:,} of the baseline's "
            f"and {row['candidate_unpaired']:,} of the candidate's."
        )


def _span(low: float | None, high: float | None, is_rate: bool) -> str:
    return DASH if low is None else f"{figure(low, is_rate)} to {figure(high, is_rate)}"
