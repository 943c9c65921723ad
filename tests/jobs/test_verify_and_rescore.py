import pytest

from benchlake.warehouse.evidence.runs import find_run
from benchlake.warehouse.store.tables import VERDICTS
from tests.support.builders import add_run, add_suite, case_id
from tests.support.lakes import files_of, flip_a_byte, path_of, rows


def test_a_sound_lake_verifies(workspace, cli):
    add_run(workspace, add_suite(workspace, n=2), "a", [1, 0])
    outcome = cli("verify")
    assert (outcome.code, outcome.out) == (0, "")
    assert "5 files and rescored 1 run" in outcome.err


@pytest.mark.parametrize("private", [False, True])
def test_verify_names_a_changed_file(workspace, cli, private):
    run = add_run(workspace, add_suite(workspace, n=2, disclosure="sealed"), "a", [1, 0])
    flip_a_byte(path := path_of(workspace, run, "outputs", private=private))
    outcome = cli("verify", "--format", "json")
    assert outcome.code == 1
    assert [(finding["status"], path.name in finding["detail"]) for finding in outcome.json] == [
        ("damaged", True)
    ]


def test_verify_finds_verdicts_that_the_outputs_do_not_give_and_rescore_mends_them(workspace, cli):
    run = add_run(workspace, add_suite(workspace, n=2), "a", [1, 0])
    verdicts = workspace.lake.read_table(run.entry.file("verdicts")).to_dicts()
    files = workspace.lake.write_table(VERDICTS, run.id, [{**row, "score": 1.0} for row in verdicts])
    workspace.lake.amend(run.entry, "rescore", files=files)
    outcome = cli("verify")
    assert outcome.code == 1
    assert f"another score for 1 of its cases: '{case_id(1)}'" in outcome.out
    assert cli("rescore", "--format", "json").json[0]["n_changed"] == 1
    assert cli("verify").code == 0
    assert rows(workspace, "select rate from run_scores") == [(0.5,)]


def test_rescoring_with_the_same_scorer_changes_nothing(workspace, cli):
    add_run(workspace, add_suite(workspace, n=2), "a", [1, 0])
    before = files_of(workspace.root / "lake")
    assert cli("rescore", "--format", "json").json[0]["result"] == "unchanged"
    assert files_of(workspace.root / "lake") == before


def test_another_scorer_gives_new_verdicts_that_do_not_compare_with_the_old(workspace, cli):
    suite = add_suite(workspace, n=2)
    for name in "ab":
        add_run(workspace, suite, name, [1, 0])
    (workspace.root / "kind_marks.py").write_text("def generous(case, output):\n    return True\n")
    (workspace.root / "benchlake.toml").write_text('[scorers]\ngenerous = "kind_marks:generous"\n')
    assert cli("rescore", "a", "--scorer", "generous").code == 0
    assert rows(workspace, "select rate from run_scores") == [(1,), (0.5,)]
    assert "generous" in cli("compare", "a", "b").err
    assert [record.action for record in find_run(workspace, "a").entry.history] == ["create", "rescore"]
    assert cli("verify").code == 0


def test_one_damaged_run_does_not_keep_the_others_from_being_rescored(workspace, cli):
    suite = add_suite(workspace, n=2, disclosure="sealed")
    flip_a_byte(path_of(workspace, add_run(workspace, suite, "a", [1, 0]), "outputs", private=True))
    add_run(workspace, suite, "b", [1, 0])
    assert [row["result"] for row in cli("rescore", "--format", "json").json] == ["not rescored", "unchanged"]
    assert cli("rescore", "a").code == 2
