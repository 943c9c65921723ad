"""One row per board and row with a composite and cases behind it: its interval, and its range of ranks.

Cases, or families, are resampled within each category, with the same draws for all rows of a group, so that
rows stay paired. The timed requests are resampled too. Memory is taken as measured.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchlake.warehouse import bootstrap
from benchlake.warehouse.bootstrap import Floats
from benchlake.warehouse.result import Row
from benchlake.warehouse.warehouse import Warehouse

COLUMNS = {
    "board": "VARCHAR",
    "row_id": "VARCHAR",
    "ci_low": "DOUBLE",
    "ci_high": "DOUBLE",
    "rank_low": "BIGINT",
    "rank_high": "BIGINT",
}


class _Outputs(NamedTuple):
    cluster_keys: Any
    scores: Floats


def rows(warehouse: Warehouse) -> Iterator[Row]:
    groups = defaultdict(list)
    for row in warehouse.select("board_rows", figure_id=None):
        if row["composite"] is not None:
            groups[row["board"], row["group_key"]].append(row)
    cells = defaultdict(list)
    for cell in warehouse.select("leaderboard_cells", is_complete=True):
        cells[cell["board"], cell["row_id"]].append(cell)
    rates = defaultdict(list)
    for request in warehouse.select("speed_requests", is_warmup=False, error=None):
        if request["decode_tok_s"] is not None:
            rates[request["speed_id"]].append(request["decode_tok_s"])
    for (board, _), members in groups.items():
        members.sort(key=lambda row: row["row_id"])
        weights = {component["suite"]: component["weight"] for component in members[0]["components"]}
        accuracy, n_clusters = _accuracy(warehouse, [cells[board, row["row_id"]] for row in members], weights)
        efficiency = np.column_stack([_efficiency(row, rates[row["speed_id"]]) for row in members])
        yield from _summarise(members, accuracy, efficiency, n_clusters)


def _accuracy(
    warehouse: Warehouse, cells: Sequence[Sequence[Row]], weights: Mapping[str, float]
) -> tuple[Floats, int]:
    """Replicates with a column for each row, and the number of clusters drawn from."""
    accuracy, total_weight, n_clusters = np.zeros((bootstrap.REPLICATES, len(cells))), 0.0, 0
    loaded: list[str] = []
    # Comparable rows have the same categories in the same order.
    for category in zip(*cells, strict=True):
        if (run_ids := [cell["run_id"] for cell in category]) != loaded:
            loaded, outputs = run_ids, _load_outputs(warehouse, run_ids)
        first = category[0]
        sums = _cluster_sums([outputs[cell["run_id"]] for cell in category], first["scenario"])
        resampled = bootstrap.resampled_sums(sums, f"{first['suite']} {first['category']}")
        weight = weights[first["suite"]] * first["share"]
        accuracy += weight * resampled[:, 1:] / resampled[:, :1]
        total_weight += weight
        n_clusters += len(sums)
    return accuracy / total_weight, n_clusters


def _load_outputs(warehouse: Warehouse, run_ids: Sequence[str]) -> dict[str, dict[str | None, _Outputs]]:
    with warehouse.only(run_ids):
        columns = bootstrap.fetch_columns(warehouse, "board_clusters")
    outputs: dict[str, dict[str | None, _Outputs]] = defaultdict(dict)
    for run_id, scenario, keys, scores in zip(*(column.tolist() for column in columns.values()), strict=True):
        outputs[run_id][scenario] = _Outputs(keys, scores)
    return outputs


def _cluster_sums(runs: Sequence[Mapping[str | None, _Outputs]], scenario: str | None) -> Floats:
    """A row for each cluster. The first column counts its cases, and each other sums one run's scores."""
    columns = []
    for run in runs:
        parts = list(run.values()) if scenario is None else [run[scenario]]
        _, cluster = np.unique(np.concatenate([part.cluster_keys for part in parts]), return_inverse=True)
        sizes = np.bincount(cluster).astype(np.float64)
        means = np.bincount(cluster, np.concatenate([part.scores for part in parts])) / sizes
        if not columns:
            # Trials multiply every size alike, so the first run's sizes serve all.
            columns.append(sizes)
        columns.append(means * columns[0])
    return np.column_stack(columns)


def _efficiency(row: Row, rates: Sequence[float]) -> Floats:
    """Replicates of the product of the speed and cost terms."""
    if not rates or not row["speed_weight"]:
        return np.full(bootstrap.REPLICATES, row["efficiency"])
    drawn = bootstrap.seeded(row["row_id"]).choice(rates, (bootstrap.REPLICATES, len(rates)))
    speed = np.minimum(np.median(drawn, axis=1) / row["unit_tok_s"], row["speed_cap"] or np.inf)
    return np.asarray(speed ** row["speed_weight"] * row["cost_term"] ** row["cost_weight"])


def _summarise(
    members: Sequence[Row], accuracy: Floats, efficiency: Floats, n_clusters: int
) -> Iterator[Row]:
    replicates = accuracy * efficiency
    ranked = [index for index, row in enumerate(members) if row["unranked_reason"] is None]
    estimates = np.array([members[index]["composite"] for index in ranked])
    ranges = dict(
        zip(ranked, bootstrap.rank_ranges(estimates, replicates[:, ranked], n_clusters), strict=True)
    )
    for index, row in enumerate(members):
        # Where all cases score alike they show no spread, and speed alone would give a false precision.
        is_informative = np.ptp(accuracy[:, index]) > 1e-12
        low, high = bootstrap.percentile_interval(replicates[:, index]) if is_informative else (None, None)
        best, worst = ranges.get(index, (None, None))
        yield {**row, "ci_low": low, "ci_high": high, "rank_low": best, "rank_high": worst}
