import pytest

from benchlake.warehouse.evidence.provenance import Provenance
from tests.support.builders import add_run, add_suite
from tests.support.lakes import files_of, flip_a_byte, path_of, rows


@pytest.fixture
def run(workspace):
    suite = add_suite(workspace, n=2, disclosure="sealed")
    add_run(workspace, suite, "kept", [1, 1])
    return add_run(workspace, suite, "mistake", [1, 0])


def test_a_removed_run_leaves_every_view_and_comes_back(workspace, cli, run):
    views = ("runs", "outputs", "outcomes", "run_scores", "failures", "run_facts", "pass_k", "rankings")
    before = [rows(workspace, f"from {view} order by all") for view in views]
    assert cli("remove", "mistake").code == 0
    for view in views:
        assert rows(workspace, f"from {view} where run_name = 'mistake'") == []
    assert "was removed" in cli("show", "mistake").err
    assert cli("runs", "--removed", "--format", "json").json[0]["run_id"] == run.id
    assert cli("restore", run.id[:6]).code == 0
    assert [rows(workspace, f"from {view} order by all") for view in views] == before


def test_restoring_under_a_taken_name_is_refused(workspace, cli, run):
    cli("remove", "mistake")
    add_run(workspace, add_suite(workspace, n=2, disclosure="sealed"), "mistake", [0, 0])
    assert "Choose another --name" in cli("restore", "mistake").err


def test_purge_deletes_nothing_without_consent(workspace, cli, run):
    before = files_of(workspace.root / "lake")
    assert cli("purge", "mistake").code == 2
    assert files_of(workspace.root / "lake") == before


def test_a_purged_run_is_gone_but_still_counts_as_a_use(workspace, cli, run):
    flip_a_byte(path_of(workspace, run, "verdicts"))
    assert cli("purge", "mistake", "--yes").code == 0
    assert not [name for name in files_of(workspace.root) if run.id in name and "purge" not in name]
    assert rows(workspace, "select n_runs, n_removed from suite_uses") == [(2, 1)]
    assert cli("verify", "--format", "json").json == []


def test_purging_a_suite_takes_its_runs_with_it(workspace, cli, run):
    assert cli("purge", "--suite", "quiz", "--yes").code == 0
    assert not [name for name in files_of(workspace.root) if name.endswith(".parquet") or "records/" in name]


def test_purge_names_the_runs_that_keep_a_copy_of_what_it_deletes(workspace, cli, run):
    train, suite = add_suite(workspace, "train", 2), add_suite(workspace, "other", 2)
    add_run(workspace, suite, "few-shot", [1, 1], prompt={"shots_suite_id": train.id})
    child = Provenance("local", details={"continued_from": run.id})
    add_run(workspace, suite, "child", [1, 1], provenance=child)
    said = " ".join(cli("purge", "mistake", "--suite", "train").err.split())
    assert "few-shot stays, and holds examples from train" in said
    assert "child stays, and holds outputs of mistake" in said
    assert "kept" not in said
