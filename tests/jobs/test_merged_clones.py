import re

from benchlake.jobs.init import init_workspace
from benchlake.jobs.verify import verify_lake
from benchlake.suites.case import Suite
from benchlake.warehouse.evidence.suites import find_suite, load_suite, store_suite
from tests.support.builders import add_run, add_suite
from tests.support.lakes import copy_of, files_of, merge, rows


def test_verifys_advice_settles_clashing_names_and_loses_nothing(workspace, cli, tmp_path):
    add_run(workspace, add_suite(workspace, n=2), "base", [1, 0])
    other = init_workspace(tmp_path / "other")
    suite = add_suite(other, n=4)
    run = add_run(other, suite, "base", [1, 1, 1, 0])
    merge(other, workspace)
    before = files_of(workspace.root / "lake")

    outcome = cli("verify")
    assert outcome.code == 1
    assert {suite.id, run.id} <= set(re.findall(r"benchlake restore (\w+) --name NEW", outcome.out))
    assert "Name one by its id" in cli("restore", "quiz", "--name", "longer").err
    assert "A suite named 'quiz' exists" in cli("restore", suite.id, "--name", "quiz").err
    assert cli("restore", suite.id, "--name", "longer").err == "Renamed it to longer.\n"
    assert cli("restore", run.id, "--name", "theirs").code == 0

    assert cli("verify").code == 0
    scores = rows(workspace, "select run_name, suite, rate from run_scores order by rate")
    assert scores == [("base", "quiz", 0.5), ("theirs", "longer", 0.75)]
    assert before.items() <= files_of(workspace.root / "lake").items()
    merge(workspace, other)
    assert verify_lake(other).is_sound


def test_a_clone_gets_a_renamed_sealed_suite_back_under_its_new_name(workspace, cli, tmp_path):
    other = init_workspace(tmp_path / "other")
    add_suite(other, n=2, tags=[{"a": "b"}] * 2, disclosure="sealed")
    sealed = add_suite(workspace, n=3, disclosure="sealed")
    whole = load_suite(workspace, sealed)
    merge(other, workspace)
    assert cli("restore", sealed.id, "--name", "held").code == 0
    clone = copy_of(workspace, tmp_path / "clone", private=False)
    assert store_suite(clone, Suite("held", whole.cases, whole.facts)).id == sealed.id
    assert load_suite(clone, find_suite(clone, "held")).sha256 == sealed.sha256


def test_a_suite_that_both_clones_changed_is_settled_as_its_runs_warning_says(workspace, cli, tmp_path):
    add_run(workspace, add_suite(workspace, n=2), "base", [1, 0])
    other = copy_of(workspace, tmp_path / "other")
    add_suite(workspace, n=2, licence="MIT")
    add_suite(other, n=2, licence="CC0-1.0")
    merge(other, workspace)
    record, entry = re.search(r"describe (\w+) .* restore (\w+) --record", cli("show", "base").err).groups()
    assert cli("restore", entry, "--record", record).code == cli("verify").code == 0
