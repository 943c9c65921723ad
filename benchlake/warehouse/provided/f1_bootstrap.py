"""One row per run and kind of argument F1: a 95% interval from resampling its cases or families."""

from collections.abc import Iterator

import numpy as np

from benchlake.warehouse.bootstrap.resampling import fetch_columns, percentile_interval, resampled_sums
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

COLUMNS = {"run_id": "VARCHAR", "metric": "VARCHAR", "ci_low": "DOUBLE", "ci_high": "DOUBLE"}
IS_PER_RUN = True


def rows(warehouse: Warehouse) -> Iterator[Row]:
    columns = fetch_columns(warehouse, "argument_clusters")
    run_ids = columns.pop("run_id")
    counts = np.column_stack(list(columns.values()))
    starts = [0, *(np.flatnonzero(run_ids[1:] != run_ids[:-1]) + 1)] if len(run_ids) else []
    for start, own in zip(starts, np.split(counts, starts[1:]), strict=False):
        key_tp, key_errors, value_tp, value_errors, own_f1_sum, n_outputs = resampled_sums(own, "f1").T
        # A replicate with no argument at all has no F1, and is left out of the interval.
        with np.errstate(invalid="ignore"):
            replicates = {
                "key_micro_f1": 2 * key_tp / (2 * key_tp + key_errors),
                "value_micro_f1": 2 * value_tp / (2 * value_tp + value_errors),
                "value_macro_f1": own_f1_sum / n_outputs,
            }
        for metric, values in replicates.items():
            low, high = percentile_interval(values)
            yield {"run_id": run_ids[start], "metric": metric, "ci_low": low, "ci_high": high}
