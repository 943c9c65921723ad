"""Rank several runs of the same cases, and say whether the first is really ahead."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from benchlake.errors import BenchlakeError
from benchlake.formatting import DASH, change, figure, p_value, plural, ratio
from benchlake.jobs.comparing.latest_version import on_latest_version
from benchlake.jobs.comparing.runs import compare_as_stored, p_clause
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.run_groups import Side, find_side
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import find_suite
from benchlake.warehouse.query.result import Result, Row
from benchlake.warehouse.query.warehouse import Warehouse
from benchlake.warehouse.store.catalogue import Entry

_MEMBERS = {
    **dict.fromkeys(("run_name", "suite", "metric", "marks"), "VARCHAR"),
    **dict.fromkeys(("n", "n_correct", "position"), "BIGINT"),
    **dict.fromkeys(("rate", "ci_low", "ci_high", "score"), "DOUBLE"),
    "is_rate": "BOOLEAN",
}
_PAIRS = {
    **dict.fromkeys(("baseline", "candidate", "baseline_id", "candidate_id"), "VARCHAR"),
    "p_value": "DOUBLE",
    "is_corrected": "BOOLEAN",
}


@dataclass(frozen=True, slots=True)
class Ranking:
    rows: Result
    """As the `ranking` macro gives them."""
    run_ids: Sequence[str]
    version_note: str | None = None
    """As for a `Comparison`."""

    @property
    def summary(self) -> str:
        return " ".join(filter(None, [self._verdict(), self.version_note]))

    def _verdict(self) -> str:
        best, *others = self.rows.rows
        cases = f"{plural(best['n'], 'case')} of {best['suite']}"
        lead = f"{best['run_name']} {'shares' if best['n_tied'] else 'has'} the best score on {cases}"
        n_beaten = best["n_runs"] - best["rank_high"]
        if len(others) == 1:
            runner_up = f"{others[0]['run_name']} ({p_clause(others[0]['p_value'])})"
            return f"{lead}, {'and is' if n_beaten else 'but is not'} detectably better than {runner_up}."
        beaten = "all" if n_beaten == len(others) else f"{n_beaten or 'none'} of"
        return (
            f"{lead}, and is detectably better than {beaten} the other {len(others)}. "
            "The p-values and the possible ranks are corrected for the number of pairs."
        )

    def table(self) -> Result:
        """The rows as text, without the columns that are empty."""
        rows = [_as_text(row) for row in self.rows]
        return Result([name for name in rows[0] if any(row[name] not in (None, DASH) for row in rows)], rows)


def rank_runs(
    context: Context, sides: Sequence[Side], *, overlap: bool = False, metric: str | None = None
) -> Ranking:
    """Each side is a run, or a group of seeds. Equal scores keep the order given."""
    groups = [find_side(context.lake.catalogue(), side) for side in sides]
    runs = [StoredRun(run) for group in groups for run in group]
    if len(groups) < 2 or len({run.id for run in runs}) < len(runs):
        raise BenchlakeError("A ranking takes two or more different runs. Name each once.")
    for run in runs:
        run.entry.require_sound()
    metric = metric or find_suite(context, runs[0].suite_id).facts.headline_metric
    with on_latest_version(context, runs, overlap=overlap) as carried:
        rows = _ranked(carried.context, groups, overlap or carried.is_partial, metric)
    return Ranking(rows, [run.id for run in runs], carried.note)


def _ranked(context: Context, groups: Sequence[Sequence[Entry]], overlap: bool, metric: str | None) -> Result:
    ids = [run.id for group in groups for run in group]
    with context.warehouse() as warehouse:
        scoped = warehouse.of_runs(ids)
        if metric is None and len(ids) == len(groups) and _are_ranked_together(scoped, ids):
            return scoped.select("ranking", [group[0].name for group in groups])
        is_lower_better = bool(metric and scoped.select("named_metrics", metric=metric, is_lower_better=True))

        def compared(baseline: int, candidate: int) -> Row:
            first, second = ([run.id for run in groups[place]] for place in (baseline, candidate))
            return compare_as_stored(context, first, second, overlap, None, metric).row

        return _pair_by_pair(warehouse, compared, len(groups), -1 if is_lower_better else 1)


def as_one_table(rankings: Sequence[Ranking]) -> Result:
    columns = list(dict.fromkeys(column for each in rankings for column in each.rows.columns))
    return Result(columns, [{**dict.fromkeys(columns), **row} for each in rankings for row in each.rows])


def _are_ranked_together(warehouse: Warehouse, ids: Sequence[str]) -> bool:
    rows = warehouse.select("rank_groups", run_id=ids, tests_pairs=True)
    return len(rows) == len(ids) and len({(row["suite_id"], row["rank_group"]) for row in rows}) == 1


def _pair_by_pair(warehouse: Warehouse, compared: Callable[[int, int], Row], n: int, sign: int) -> Result:
    """Slower than `ranking`, and takes all that `compare` does: any metric, and groups of seeds."""
    members: dict[int, Row] = {}
    pairs = []
    for places in combinations(range(n), 2):
        row = compared(*places)
        pairs.append({**row, "is_corrected": True})
        for member in _members(row, places, sign):
            known = members.setdefault(member["position"], member)
            if known["n"] != member["n"] or round(known["rate"] - member["rate"], 9):
                raise BenchlakeError(
                    f"{member['run_name']!r} shares other cases with each of the other runs, so they cannot "
                    "be ranked. Compare two at a time, or extend them with `benchlake run --continue`."
                )
    warehouse.load_rows("_members", _MEMBERS, members.values())
    warehouse.load_rows("_pairs", _PAIRS, pairs)
    return warehouse.select("ranked", "_members", "_pairs")


def _members(pair: Row, places: Sequence[int], sign: int) -> Iterator[Row]:
    for side, place in zip(("baseline", "candidate"), places, strict=True):
        member = {name: pair[f"{side}_{name}"] for name in ("rate", "ci_low", "ci_high", "marks")}
        member |= {"run_name": pair[side], "n_correct": pair[f"{side}_correct"], "position": place}
        member |= {"suite": pair["suite"], "n": pair["n"], "score": sign * member["rate"]}
        yield member | {"metric": pair.get("metric", "accuracy"), "is_rate": pair.get("is_rate", True)}


def _as_text(row: Row) -> Row:
    is_rate = row.get("is_rate", True)
    ends = [figure(row[end], is_rate) for end in ("ci_low", "ci_high")]
    return {
        "rank": row["rank"],
        "run": row["run_name"],
        "correct": ratio(row["n_correct"], row["n"]),
        row.get("metric", "rate"): figure(row["rate"], is_rate),
        "95% interval": None if row["ci_low"] is None else " to ".join(ends),
        "against first": change(row["difference"], is_rate),
        "p": p_value(row["p_value"]),
        "possible ranks": " to ".join(map(str, dict.fromkeys([row["rank_low"], row["rank_high"]]))),
        "marks": row["marks"],
    }
