"""The two sides of a check case by case: their paired test, and the slices and cases that broke."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchlake.config.gate import Rule
from benchlake.formatting import excerpt, p_value, percent, plural, points, ratio
from benchlake.ingest.gate_files import Passes
from benchlake.jobs.comparing.runs import evidence
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import find_suite, has_cases
from benchlake.warehouse.query.result import Result, Row
from benchlake.warehouse.query.warehouse import Warehouse

_SLICES_SHOWN = 5
"""The table has more where more are significantly worse."""
_CASES_SHOWN = 10
_WHOLE_KEYS = "difference ci_low ci_high p_value n_broken n_fixed"
_SLICE_KEYS = "dimension value n baseline_rate candidate_rate difference p_value p_holm is_worse"


@dataclass(frozen=True, slots=True)
class Pairing:
    """It holds nothing that the suite's disclosure level keeps private."""

    whole: Row
    """The row of `gate_slices` for the whole suite, with the test of the F1 where that is the metric."""
    slices: Sequence[Row]
    """Its rows for the public slices that fell, the clearest first."""
    is_private_slice_worse: bool
    lacks_private_slices: bool
    cases: Result
    is_f1: bool

    def harm(self) -> str | None:
        """What is significantly worse after Holm's correction, as a clause."""
        found = [_name(row) for row in self.slices if row["is_worse"]]
        if len(found) > _SLICES_SHOWN:
            found[_SLICES_SHOWN:] = [plural(len(found) - _SLICES_SHOWN, "more slice")]
        found += ["a private slice"] if self.is_private_slice_worse else []
        found += ["the suite as a whole"] if self.whole["is_worse"] else []
        if len(found) < 2:
            return f"{found[0]} is significantly worse" if found else None
        return f"{', '.join(found[:-1])} and {found[-1]} are significantly worse"

    def notes(self, rule: Rule) -> Iterator[str]:
        yield f"Case by case: {self.whole['verdict']} ({evidence(self.whole)})."
        if caution := self.whole["caution"]:
            yield caution
        if self.is_f1 and self.whole["n_broken"]:
            yield "No single case has an F1, so the slices and cases that broke go by accuracy."
        if self.lacks_private_slices and rule == "significant":
            yield "This copy of the lake lacks the suite's private part, so no private slice was tested."

    def summary(self) -> str | None:
        n_broken, n_fixed = self.whole["n_broken"], self.whole["n_fixed"]
        if not n_broken:
            return None
        counts = f"{n_broken:,} of {plural(self.whole['n'], 'case')} broke, and {n_fixed:,} improved."
        hidden = " A private slice is significantly worse." if self.is_private_slice_worse else ""
        cut = f" Below are {len(self.cases)} of those that broke." if 0 < len(self.cases) < n_broken else ""
        return counts + hidden + cut

    def tables(self) -> Iterator[Result]:
        if rows := [_slice_line(row) for row in self.slices]:
            yield Result(list(rows[0]), rows)
        if self.cases:
            yield self.cases.pick(*(key for key in self.cases.columns if any(row[key] for row in self.cases)))

    def as_object(self) -> Row:
        return {
            **{key: self.whole[key] for key in _WHOLE_KEYS.split()},
            "slices": [{key: row[key] for key in _SLICE_KEYS.split()} for row in self.slices],
            "cases": self.cases.rows,
        }


def pair(context: Context, warehouse: Warehouse, before: Passes, after: Passes) -> Pairing | None:
    """None unless both sides have a score for each of the same cases."""
    old, new = before.case_scores, after.case_scores
    if not old or not new or old.keys() != new.keys() or before.basis != after.basis:
        return None
    if before.lacks_f1_parts or after.lacks_f1_parts or before.metric != after.metric:
        return None
    suite = find_suite(context, str(after.suite_id))
    f1 = _f1_test(warehouse, suite.id, before, after)
    scores = (suite.id, list(old), list(old.values()), [new[key] for key in old])
    tested = public = warehouse.select("gate_slices", *scores, f1.get("p_value")).rows
    if is_private := suite.facts.disclosure != "open":
        # Private slices are tested too, and only whether one of them is worse comes out.
        with context.warehouse(private=True) as private:
            tested = private.select("gate_slices", *scores, f1.get("p_value")).rows
    names = {row["members"]: {key: row[key] for key in ("dimension", "value")} for row in public}
    whole, *slices = tested
    if f1:
        whole = {**whole, **f1, "is_worse": whole["p_holm"] < 0.05 and f1["difference"] < 0}
    fallen = [{**row, **names[row["members"]]} for row in slices if row["members"] in names]
    fallen = [row for row in fallen if row["difference"] < 0]
    cases = Result(["case", "request", "gold", "output"], [])
    if whole["n_broken"] and suite.facts.disclosure != "sealed":
        worst = (fallen[0]["dimension"], fallen[0]["value"]) if fallen else (None, None)
        broken = warehouse.of_runs(after.run_ids or None).select(
            "gate_broken_cases", *scores, list(after.run_ids), *worst, _CASES_SHOWN
        )
        cases.rows.extend(map(_case_line, broken))
    return Pairing(
        whole=whole,
        slices=[row for place, row in enumerate(fallen) if row["is_worse"] or place < _SLICES_SHOWN],
        is_private_slice_worse=any(row["is_worse"] and row["members"] not in names for row in slices),
        lacks_private_slices=is_private and not has_cases(context, suite),
        cases=cases,
        is_f1=bool(f1),
    )


def _f1_test(warehouse: Warehouse, suite_id: str, before: Passes, after: Passes) -> Row:
    """Empty where the metric is a mean over cases. It names no label."""
    if not before.f1_parts or not after.f1_parts:
        return {}
    parts = [(False, *part) for part in before.f1_parts] + [(True, *part) for part in after.f1_parts]
    return warehouse.select(
        "gate_f1_test", suite_id, after.metric, *map(list, zip(*parts, strict=True))
    ).one()


def _name(row: Row) -> str:
    return f"{row['dimension']} {excerpt(row['value'])}"


def _slice_line(row: Row) -> Row:
    def score(side: str) -> str:
        count = row[f"{side}_correct"]
        return percent(row[f"{side}_rate"]) if count is None else ratio(count, row["n"])

    return {
        "slice": _name(row),
        "baseline": score("baseline"),
        "candidate": score("candidate"),
        "points": points(row["difference"]),
        "p (Holm)": p_value(row["p_holm"]),
        "significant": "YES" if row["is_worse"] else "no",
    }


def _case_line(row: Row) -> Row:
    # An imported case may have no messages.
    turns = json.loads(row["messages"] or "[]")
    request = turns[-1].get("content") if turns else None
    gold = row["target"] and json.loads(row["target"])
    texts = {"request": request, "gold": gold, "output": row["output"]}
    return {"case": row["case_id"], **{key: None if v is None else excerpt(v) for key, v in texts.items()}}
