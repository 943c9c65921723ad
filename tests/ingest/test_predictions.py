import csv
import gzip
import json

import pytest

from tests.support.builders import add_suite, case_id
from tests.support.results import lake_files, select, write_json, write_lines

RIGHT = [{"id": case_id(index), "output": f"answer {index}"} for index in range(4)]


@pytest.fixture
def quiz(workspace):
    return add_suite(workspace, n=4)


def imported(cli, *arguments):
    return cli("import", *arguments, "--format", "json").json


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*RIGHT, RIGHT[1]], "1 repeated id: 'c00001'"),
        ([*RIGHT, {"id": "x", "output": ""}, {"id": "y", "output": ""}], "2 unknown ids"),
        (RIGHT[:1], "3 missing ids, of 4 in the suite 'quiz': 'c00001', 'c00002', 'c00003'"),
        ([*RIGHT, {**RIGHT[0], "trial": 1}], "3 missing ids"),
        ([*RIGHT, {**RIGHT[0], "trial": 10**9}], "with no gap"),
        ([*RIGHT[:3], {**RIGHT[3], "truncated": "maybe"}], "line 4: 'truncated' must be true or false"),
        ([*RIGHT[:3], {**RIGHT[3], "latency_ms": "1,234"}], "line 4: 'latency_ms' must be a number"),
        ([*RIGHT[:3], {"id": "c00003"}], "line 4: there is no 'output' field"),
    ],
)
def test_a_refusal_names_the_rows_and_leaves_the_lake_unchanged(
    cli, workspace, quiz, tmp_path, rows, message
):
    before = lake_files(workspace)
    good, bad = write_lines(tmp_path / "good.jsonl", RIGHT), write_lines(tmp_path / "bad.jsonl", rows)
    outcome = cli("import", good, bad, "--suite", "quiz")
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err
    assert lake_files(workspace) == before


def test_flags_count_missing_ids_as_wrong_and_keep_extra_fields(cli, workspace, quiz, tmp_path):
    path = write_lines(tmp_path / "p.jsonl", [{**RIGHT[0], "Seed Name": "a"}])
    (row,) = imported(cli, path, "--missing-as-wrong", "--extra-as-tags")
    assert (row["n"], row["n_correct"], row["marks"]) == (4, 1, "3 missing outputs")
    assert select(workspace, "outputs", case_id="c00000")[0]["tags"] == [{"name": "seed_name", "value": "a"}]


def test_errors_and_truncation_are_wrong_even_with_the_right_text(cli, workspace, quiz, tmp_path):
    rows = [
        {"id": "c00000", "prediction_raw": "answer 0", "generation_failure": None},
        {"id": "c00001", "prediction_raw": "answer 1", "generation_failure": "out of memory"},
        {**RIGHT[2], "truncated": True},
        {"id": "c00003", "error": "infrastructure"},
    ]
    imported(cli, write_lines(tmp_path / "p.jsonl", rows))
    assert [row["failure"] for row in select(workspace, "outcomes")] == [
        None,
        "generation",
        "truncated",
        "infrastructure",
    ]


def test_an_output_is_stored_exactly_as_it_was_written(cli, workspace, quiz, tmp_path):
    texts = ["  padded \r\n", "NA", "", "=007"]
    with (path := tmp_path / "p.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "output"), *zip(map(case_id, range(4)), texts, strict=True)])
    imported(cli, path)
    assert [row["output"] for row in select(workspace, "outputs")] == texts


def test_trials_may_be_numbered_from_one(cli, quiz, tmp_path):
    rows = [{**row, "trial": 1} for row in RIGHT] + [{**row, "output": "no", "trial": 2} for row in RIGHT]
    (row,) = imported(cli, write_lines(tmp_path / "p.jsonl", rows))
    assert (row["n"], row["n_correct"], row["rate"]) == (4, None, 0.5)


def test_importing_again_changes_nothing_and_a_run_is_never_overwritten(cli, workspace, quiz, tmp_path):
    imported(cli, write_lines(tmp_path / "p.jsonl", RIGHT))
    before = lake_files(workspace)
    (packed := tmp_path / "p.json.gz").write_bytes(gzip.compress(json.dumps(RIGHT[::-1]).encode()))
    assert [row["is_new"] for row in imported(cli, packed)] == [False]
    other = write_lines(tmp_path / "other.jsonl", [{**row, "output": "no"} for row in RIGHT])
    assert "never overwritten" in cli("import", other, "--name", "p").err
    assert "other facts about the model" in cli("import", packed, "--model", "new").err
    assert lake_files(workspace) == before


def test_flags_override_a_sidecar_and_no_secret_or_home_folder_is_kept(cli, workspace, quiz, tmp_path):
    facts = {"model": "/home/ada/models/tuned", "License": "MIT", "parameters": 1, "api_key": "hunter2"}
    write_json(tmp_path / "p.meta.json", {**facts, "recipe": {"steps": 10, "seed": 1}})
    imported(cli, write_lines(tmp_path / "p.jsonl", RIGHT), "--parameters", "1.5B", "--recipe", "steps=200")
    (run,) = select(workspace, "runs")
    assert (run["model"], run["licence"], run["parameters"]) == ("tuned", "MIT", 1_500_000_000)
    assert workspace.lake.entries("run")[0].facts["provenance"]["recipe"] == {"steps": 200, "seed": 1}
    assert not any(b"hunter2" in data or b"/home/ada" in data for data in lake_files(workspace).values())


def side_by_side(path, got, want=("a", "b")):
    rows = [
        {"key": n, "want": [{"x": w}], "got": [{"x": g}], "ok": True}
        for n, (w, g) in enumerate(zip(want, got, strict=True))
    ]
    return write_json(path, rows)


def test_gold_beside_predictions_makes_one_suite_and_stale_verdicts_are_ignored(cli, tmp_path):
    side_by_side(tmp_path / "runs" / "one.json", "ab")
    side_by_side(tmp_path / "runs" / "two.json", "ax")
    flags = ("--map", "id=key,target=want", "--map", "output=got")
    outcome = cli("import", tmp_path / "runs", *flags, "--format", "json")
    assert [(row["suite"], row["n_correct"]) for row in outcome.json] == [("runs", 2), ("runs", 1)]
    assert "Next: benchlake compare one two" in outcome.err
    refused = cli("import", side_by_side(tmp_path / "x.json", "ab", want="ax"), "--suite", "runs", *flags)
    assert "the gold of 1 of 2 cases is not that of the suite 'runs'" in refused.err


@pytest.mark.slow
def test_needle2_rescores_to_its_stated_counts(cli, shared_data):
    rows = imported(
        cli, shared_data / "mobile-actions" / "needle2", "--map", "id=query,target=want,output=got"
    )
    assert {row["run_name"].removesuffix("_20260822"): row["n_correct"] for row in rows} == {
        "oracle_961": 679,
        "oracle_961_protocol_v2": 665,
        "ours_961": 469,
        "ours_961_final": 669,
        "ours_961_recent_reason256": 513,
        "ours_961_sink160_reason256_grammar": 669,
        "ours_961_sink_reason256": 576,
        "ours_961_sink_reason256_grammar": 672,
    }
    assert {(row["suite"], row["n"]) for row in rows} == {("needle2", 961)}
    assert (
        "no detectable difference" in cli("compare", "oracle_961_protocol_v2", "ours_961_final_20260822").out
    )


def test_na_as_r_writes_it_is_an_unset_cell(cli, quiz, tmp_path):
    rows = [{**row, "error": "NA", "truncated": "NA", "tool_calls": "NA"} for row in RIGHT]
    (row,) = imported(cli, write_lines(tmp_path / "p.jsonl", rows))
    assert (row["n_correct"], row["marks"]) == (4, None)
