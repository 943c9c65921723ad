"""Importing an agentic leaderboard's own table and decode files."""

import json

import pytest

from tests.support.boards import add_benchmark_run

DECODE = {"label": "m-7b", "n_runs": 20, "decode_tok_s": {"median": 25}, "ttft_ms": {"p99": 90}}


def load(cli, path, content):
    path.write_text(json.dumps(content))
    return cli("import", path)


def rows(cli):
    return cli("leaderboard", "--format", "json").json


@pytest.mark.parametrize("name", ["slm_leaderboard_v0.json", "."])
def test_the_published_table_comes_back_with_dashes_for_its_missing_suites(cli, shared_data, name):
    assert cli("import", shared_data / "slm-leaderboard" / "leaderboard" / name).code == 0
    first, second = rows(cli)
    assert [(row["label"], row["rank"]) for row in (first, second)] == [
        ("google/gemma-3-12b", 1),
        ("google/gemma-3-12b (v11-compact)", 2),
    ]
    assert [first["composite"], second["composite"]] == pytest.approx(
        [0.10476117945397495, 0.09387690106914637]
    )
    assert (first["marks"], first["ci_low"], first["rank_low"]) == ("reported only", None, None)
    assert "1 google/gemma-3-12b 12B 36.3 187.9 9097 — — 64.2 0.105" in " ".join(
        cli("leaderboard").out.split()
    )


def test_38_mib_for_a_12b_model_is_flagged_and_not_used(cli, shared_data):
    imported = cli("import", shared_data / "slm-leaderboard" / "leaderboard" / "gemma-12b-decode.jsonl")
    (row,) = rows(cli)
    assert "implausible" in imported.err and "far below the weights" in row["marks"]
    assert (row["peak_rss_mib"], row["cost_term"]) == (38.28125, None)


def test_rows_of_two_files_are_ranked_apart_and_importing_twice_changes_nothing(cli, tmp_path):
    speed = {"decode_tok_s": 50, "peak_rss_mb": 2048}
    for name, score in (("ours", 40), ("theirs", {"avg": 60}), ("ours", 40)):
        load(cli, tmp_path / f"{name}.json", {"rows": [{"label": name, "bfcl": score, "decode": speed}]})
    found = sorted((row["label"], row["rank"], row["composite"]) for row in rows(cli))
    assert found == [("ours", 1, 0.4), ("theirs", 1, 0.6)]


def test_a_models_path_loses_its_folders(cli, tmp_path):
    load(cli, tmp_path / "decode.json", {**DECODE, "label": None, "model": "/Users/bob/m.gguf"})
    assert cli("sql", "select distinct model from reported_figures", "--format", "json").json == [
        {"model": "m.gguf"}
    ]


def test_a_decode_file_gives_a_measured_row_its_speed_and_is_marked(cli, workspace, tmp_path):
    add_benchmark_run(workspace, "m-7b", "unhappy", [0.5] * 3)
    load(cli, tmp_path / "decode.json", {**DECODE, "peak_rss_mb": {"p99": 4096}})
    (row,) = rows(cli)
    assert row["composite"] == pytest.approx(0.5 * 0.5 * 0.5)
    assert "speed: reported only" in row["marks"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([{"label": "a", "unhappy": {"avg": 640}}], "row 1, unhappy.avg: 640 is not a number from 0 to 100"),
        ([{"label": "a", "unhappy": 5}, {"label": "a", "unhappy": 6}], "row 2: the label 'a' is used twice"),
        ([{"label": 7, "decode": None}], "row 1: the model has no label"),
        ([{"label": "a", "decode": [1]}], "row 1, decode: expected a JSON object"),
    ],
)
def test_a_broken_table_is_refused_with_its_row(cli, workspace, tmp_path, table, message):
    refused = load(cli, tmp_path / "table.json", {"rows": table})
    assert refused.code == 2 and message in refused.err
    assert not workspace.lake.entries("figure")
