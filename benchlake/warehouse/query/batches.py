"""Read outputs in batches of bounded size.

DuckDB works on 2,048 rows at a time, whatever their length, so a query over long outputs takes gigabytes.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchlake.warehouse.query.warehouse import Warehouse
from benchlake.warehouse.store.catalogue import Entry
from benchlake.warehouse.store.tables import OUTPUTS

BATCH_BYTES = 16 * 2**20
_SIZES = Path(__file__).parent.parent / "sql" / "output_sizes.sql"


def output_batches(warehouse: Warehouse) -> Iterator[Warehouse]:
    """Warehouses whose `stored_outputs` together hold this one's: several small runs, or part of a large one.

    A case's trials stay in one batch. Each batch can be read only until the next is asked for.
    """
    if not (runs := warehouse.runs_in_scope()):
        return
    sizes = dict(_sizes(warehouse).aggregate("run_id, sum(n_bytes)").fetchall())
    small: list[str] = []
    total = 0
    for run in runs:
        size = sizes.get(run.id, 0)
        if small and total + size > BATCH_BYTES:
            yield warehouse.of_runs(small)
            small, total = [], 0
        if size > BATCH_BYTES:
            yield from _parts(warehouse, run)
        else:
            small.append(run.id)
            total += size
    if small:
        yield warehouse.of_runs(small)


def _parts(warehouse: Warehouse, run: Entry) -> Iterator[Warehouse]:
    """Cut a run's file with Polars, which can read some rows of a Parquet row group without the rest."""
    import numpy as np
    import polars as pl

    trials = run.facts["run"]["trials"]
    row_bytes = _sizes(warehouse.of_runs([run.id])).select("n_bytes").fetchnumpy()["n_bytes"]
    case_ends = np.cumsum(row_bytes)[trials - 1 :: trials]
    _, first_cases, n_cases = np.unique(case_ends // BATCH_BYTES, return_index=True, return_counts=True)
    file = run.require_file(OUTPUTS.name)
    storage = warehouse.lake.public
    source = storage.read(file.path) if storage.filesystem else storage.url(file.path)
    outputs = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    with tempfile.TemporaryDirectory() as folder:
        for first, count in zip(first_cases.tolist(), n_cases.tolist(), strict=True):
            part = Path(folder, f"{first}.parquet")
            outputs.slice(first * trials, count * trials).collect().write_parquet(part, compression="lz4")
            yield warehouse.of_runs([run.id], outputs_file=part)


def _sizes(warehouse: Warehouse) -> duckdb.DuckDBPyRelation:
    warehouse.define("stored_outputs")
    return warehouse.connection.sql(_SIZES.read_text(encoding="utf-8"))
