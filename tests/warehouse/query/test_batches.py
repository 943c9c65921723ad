import io

import duckdb
import polars as pl
import pytest

from benchlake.scoring.verdict import Output
from benchlake.site.browser import case_data
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import store_run
from benchlake.warehouse.query import batches
from benchlake.warehouse.query.database import write_database
from benchlake.warehouse.store import parquet
from tests.support.builders import add_run, add_suite, case_id
from tests.support.lakes import files_of

EVERY_OUTPUT = "select run_id, case_id, trial, output from stored_outputs"


@pytest.fixture
def long_run(workspace):
    """Six cases of two trials of 100 bytes, between runs of a few bytes."""
    suite = add_suite(workspace, n=6)
    for name in "ab":
        add_run(workspace, suite, name, [1] * 6)
    outputs = [Output(case_id(n), f"{n}{trial}" * 50, trial) for n in range(6) for trial in (0, 1)]
    run = store_run(workspace, suite, RunSpec("long", Provenance("predictions"), trials=2), outputs)
    add_run(workspace, suite, "c", [0] * 6)
    return run


def test_batches_hold_every_output_once_and_keep_a_cases_trials_together(workspace, long_run, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 450)
    with workspace.warehouse() as warehouse:
        found = [batch.query(EVERY_OUTPUT).rows for batch in batches.output_batches(warehouse)]
        assert [len(rows) for rows in found] == [12, 4, 4, 4, 6]
        assert [row for rows in found for row in rows] == warehouse.query(EVERY_OUTPUT).rows


def test_the_case_browsers_files_do_not_depend_on_the_batches(workspace, long_run, monkeypatch, tmp_path):
    def written(size):
        monkeypatch.setattr(batches, "BATCH_BYTES", size)
        (folder := tmp_path / str(size)).mkdir()
        with workspace.warehouse() as warehouse:
            case_data.write_run(warehouse, long_run.id, lambda: {case_id(n): 5 - n for n in range(6)}, folder)
        return files_of(folder)

    assert written(150) == written(10**6)


@pytest.mark.slow
def test_the_database_holds_every_batch(workspace, long_run, monkeypatch, tmp_path):
    monkeypatch.setattr(batches, "BATCH_BYTES", 450)
    with workspace.warehouse() as warehouse:
        write_database(warehouse, tmp_path / "a.duckdb")
        expected = [tuple(row.values()) for row in warehouse.query(EVERY_OUTPUT)]
    with duckdb.connect(tmp_path / "a.duckdb", read_only=True) as connection:
        assert connection.execute(EVERY_OUTPUT).fetchall() == expected


def test_long_rows_are_stored_in_small_row_groups(monkeypatch, tmp_path):
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 10_000)
    frame = pl.DataFrame({"output": [f"{n:03}" * 1000 for n in range(30)]})
    (tmp_path / "a.parquet").write_bytes(data := parquet.to_bytes(frame))
    groups = duckdb.execute(
        "select row_group_num_rows from parquet_metadata(?)", [str(tmp_path / "a.parquet")]
    )
    assert max(groups.fetchall()) <= (4,)
    assert pl.read_parquet(io.BytesIO(data)).equals(frame)
