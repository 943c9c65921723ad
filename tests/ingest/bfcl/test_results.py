import csv
import json

import pytest

from benchlake.ingest.bfcl import suites
from benchlake.ingest.bfcl.multi_turn import multi_turn_suite
from benchlake.jobs.imports import import_paths
from benchlake.warehouse.evidence.runs import list_runs
from benchlake.warehouse.evidence.suites import store_suite
from tests.support.bfcl_files import (
    RIGHT,
    WORDS,
    WRONG,
    write_data,
    write_multi_turn,
    write_results,
    write_scores,
)

PUBLISHED = {
    "Qwen_Qwen3-8B-FC": (87.62, 78.76),
    "Salesforce_Llama-xLAM-2-8b-fc-r": (79.85, 66.95),
    "Team-ACE_ToolACE-2-8B": (89.07, 80.28),
    "meta-llama_Llama-3.1-8B-Instruct": (74.87, 56.51),
    "mistralai_Ministral-8B-Instruct-2410": (78.98, 64.42),
    "Qwen_Qwen3-4B-Instruct-2507": (86.79, 74.69),
}


@pytest.fixture
def model(workspace, tmp_path):
    """Where a model's results go, in a workspace that has three categories of two cases."""
    data = write_data(tmp_path / "elsewhere" / "v4", {"simple_python": 2, "irrelevance": 2, "live_simple": 2})
    store_suite(workspace, suites.read_suite("bfcl", data))
    return tmp_path / "result" / "tiny"


def rows(workspace, view, *columns):
    with workspace.warehouse() as warehouse:
        return [tuple(row[column] for column in columns) for row in warehouse.select(view)]


def test_a_result_folder_needs_no_flags_and_a_second_import_changes_nothing(cli, workspace, model):
    write_results(model, {"simple_python": [RIGHT, WRONG], "live_simple": [RIGHT, RIGHT]})
    assert [cli("import", model).code for _ in range(2)] == [0, 0]
    assert rows(workspace, "run_scores", "run_name", "n", "n_correct", "marks") == [
        ("tiny", 4, 3, "2 of 3 categories")
    ]


def test_structured_results_and_underscored_names_are_detected(workspace, model):
    write_results(model, {"simple_python": [[{"tide_height": json.dumps({"port": "Oban"})}], WORDS]})
    import_paths(workspace, [model])
    options = list_runs(workspace)[0].spec.scorer_options
    assert (options["call_format"], options["function_names"]) == ("openai", "underscored")
    assert rows(workspace, "run_scores", "n_correct") == [(1,)]


def test_the_generation_status_is_kept_beside_an_official_pass(workspace, model):
    cut = {"result": "[tide.height(", "output_token_count": 4096, "latency": 1.5}
    import_paths(workspace, [write_results(model, {"irrelevance": ["Error during inference: boom", cut]})])
    assert rows(workspace, "bfcl_scores", "n_correct_on_failure") == [(2,)]
    assert rows(workspace, "outputs", "fault", "finish_reason", "latency_ms") == [
        ("generation", None, None),
        (None, "length", 1500),
    ]


def test_a_disagreement_with_the_score_folder_is_reported_and_marked(cli, workspace, model, tmp_path):
    write_results(model, {"simple_python": [RIGHT, WRONG]})
    outcome = cli("import", model, write_scores(tmp_path / "score" / "tiny", "simple_python", 2, []))
    assert "disagree on 1 of 2 verdicts: 'simple_python_1'" in outcome.err
    assert rows(workspace, "bfcl_disagreements", "case_id", "score", "reported_score") == [
        ("simple_python_1", 0, 1)
    ]
    assert "differs from its score files" in rows(workspace, "runs", "marks")[0][0]


def test_multi_turn_verdicts_are_imported_only_from_a_score_file_that_fits(cli, workspace, model, tmp_path):
    write_results(model, {"simple_python": [RIGHT, RIGHT], "multi_turn_base": [[["[cd()]"]]] * 200})
    assert "leaves out 'multi_turn_base'" in cli("import", model).err
    stale = write_scores(tmp_path / "stale", "multi_turn_base", 150, [3])
    assert "does not describe these results" in cli("import", model, stale).err
    cli("import", model, write_scores(tmp_path / "score", "multi_turn_base", 200, [3, 9]))
    assert rows(workspace, "run_scores", "run_name", "n", "n_correct", "marks")[1] == (
        "tiny.multi-turn",
        200,
        198,
        "1 of 4 categories; imported verdicts",
    )


def test_a_multi_turn_result_keeps_its_episode_and_why_it_failed(cli, workspace, tmp_path):
    assert cli("import", *write_multi_turn(tmp_path)).code == 0
    logged, failed = (
        json.loads(text) for _, text in sorted(rows(workspace, "outputs", "case_id", "transcript"))
    )
    assert [message["role"] for message in logged] == ["user", "assistant", "tool"]
    assert logged[0]["content"] == "Open the harbour folder."
    finding = "The state differs.\nExpected in turn 0: cd('a'); ls()\nExpected in turn 1: no call"
    assert failed == [{"role": "assistant", "content": "[ls()]"}, {"role": "checker", "content": finding}]


def test_the_multi_turn_suite_keeps_the_hash_that_stored_lakes_hold():
    assert multi_turn_suite("v3").sha256 == "7b19f10b248d093b5f8a6aa93bf6296b34e4f61dac6c705bd4f1e171a59298f4"


def test_a_part_of_a_category_is_marked_or_else_counted_against_the_whole(cli, workspace, model):
    write_results(model, {"irrelevance": [WORDS]})
    cli("import", model)
    cli("import", model, "--missing-as-wrong", "--name", "whole")
    partial, whole = rows(workspace, "run_scores", "n", "n_correct", "marks")
    assert (partial, whole[:2]) == ((1, 1, "partial run: 1 of 6 cases"), (2, 1))


def test_the_data_of_a_checkout_becomes_the_suite_where_there_is_none(workspace, tmp_path):
    write_data(tmp_path / "bfcl_eval" / "data", {"simple_java": 1}, "v3")
    import_paths(workspace, [write_results(tmp_path / "result" / "tiny", {"simple_java": [RIGHT]}, "v3")])
    assert rows(workspace, "run_scores", "suite", "n_correct") == [("bfcl-v3", 1)]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda at: write_results(at, {"simple_python": [RIGHT] * 3}), "lacks: 'simple_python_2'"),
        (lambda at: write_results(at, {"simple_python": [{"reply": RIGHT}]}), "line 1: each line must"),
        (lambda at: write_results(at, {"simple_python": [RIGHT]}, "v3"), "suite add bfcl-v3 FOLDER"),
        (lambda at: write_results(at, {"web_search_base": [WORDS]}), "nothing to import"),
        (lambda at: write_scores(at, "simple_python", 2, [1]), "only the failed cases"),
    ],
)
def test_bad_results_are_refused_and_nothing_is_stored(cli, workspace, model, write, message):
    outcome = cli("import", write(model))
    assert (outcome.code, list_runs(workspace)) == (2, [])
    assert message in outcome.err


@pytest.mark.slow
def test_six_published_runs_get_the_official_verdict_on_every_case_and_their_figures(workspace, shared_data):
    data = shared_data / "bfcl"
    import_paths(
        workspace, [data / version / kind for version in ("v3", "v4") for kind in ("result", "score")]
    )
    with workspace.warehouse() as warehouse:
        agreed = warehouse.query(
            "select run_name, count(*) filter (where score = reported_score) as n from outcomes "
            "join outputs using (run_name, case_id) where not is_imported group by run_name"
        )
    expected = {**dict.fromkeys(PUBLISHED, 3641), "DeepSeek-V3.1-Terminus-FC": 17}
    assert {row["run_name"]: row["n"] for row in agreed} == expected
    for name, non_live, live in rows(workspace, "bfcl_scores", "run_name", "non_live", "live"):
        if name in PUBLISHED:
            assert (round(100 * non_live, 2), round(100 * live, 2)) == PUBLISHED[name]
    counted = rows(workspace, "bfcl_categories", "run_name", "scenario", "n_correct", "n")
    with (data / "expected_accuracy.csv").open() as file:
        official = {
            (r["model"], r["category"], int(r["correct"]), int(r["total"])) for r in csv.DictReader(file)
        }
    assert {(name.removesuffix(".multi-turn"), *rest) for name, *rest in counted if rest[-1]} == official
