"""Logs that the real tools wrote: ours, from `fixtures/peers`, and public ones with their stated scores."""

import json
import subprocess
from pathlib import Path

import pytest

from benchlake.jobs.imports import import_paths
from tests.support.results import lake_files, select

PEERS = Path(__file__).parents[1] / "fixtures" / "peers"
PEER_PYTHON = Path(__file__).parents[3] / ".tools" / "peers" / "bin" / "python"
SMALL, LARGE = "SmolLM2-135M-Instruct", "SmolLM2-360M-Instruct"


def assert_headlines_are_recomputed(rows):
    assert [row["rate"] for row in rows] == pytest.approx([row["reported_rate"] for row in rows])
    assert {row["marks"] for row in rows} == {"imported verdicts"}


@pytest.mark.parametrize(
    ("tool", "suites"),
    [
        ("inspect", {"facts", "sums", "sums.match"}),
        ("lm-eval", {"facts", "facts.acc_norm", "sums", "sums.exact_match.one-digit"}),
    ],
)
def test_both_models_logs_import_and_pair(cli, workspace, tool, suites):
    rows = cli("import", PEERS / tool, "--format", "json").json
    assert {row["run_name"] for row in rows} == {f"{m}.{suite}" for m in (SMALL, LARGE) for suite in suites}
    assert_headlines_are_recomputed(rows)
    assert len(select(workspace, "paired", f"{SMALL}.facts", f"{LARGE}.facts")) == 6
    before = lake_files(workspace)
    import_paths(workspace, [PEERS / tool])
    assert lake_files(workspace) == before


@pytest.mark.slow
@pytest.mark.skipif(not PEER_PYTHON.exists(), reason="run .ci/install-peers")
def test_the_installed_tools_still_write_what_is_read(cli, tmp_path):
    from tests.support.tiny_models import save_tiny_model

    model = save_tiny_model(tmp_path / "tiny")
    subprocess.run([PEER_PYTHON, PEERS / "make_logs.py", tmp_path / "logs", model], check=True, timeout=600)
    rows = cli("import", tmp_path / "logs", "--format", "json").json
    assert [row["model"] for row in rows] == ["tiny"] * 7
    assert_headlines_are_recomputed(rows)


STATED = {
    "inspect/popularity-three-models": ([0.52, 0.57, 0.66], None),
    "inspect/popularity-five-epochs": ([0.6, 0.7], None),
    "inspect/arc-easy": ([1 / 3, 1.0], "unequal coverage"),
    "inspect/format-twins": ([0.0], None),
    "inspect/cancelled": ([2 / 3], "status is cancelled"),
    "inspect/unscored": ([None], "has a score"),
    "inspect/zstd": ([None], "has a score"),
    "inspect/vitals-two-models": ([15.5 / 26, 12.5 / 26], None),
    "inspect/tool-call": ([1.0], None),
    "lm-eval/gsm8k-tuned-and-base": ([1 / 3, 2 / 3], "only 3 of the 100 cases"),
    "every-eval-ever/v0.3.0": ([1.0], "accuracy = 0.75, but its rows give 1"),
    "every-eval-ever/v0.2.0-aggregate": ([], None),
    "every-eval-ever/v0.2.0-instances": ([1 / 3], None),
}


@pytest.mark.parametrize("folder", STATED)
def test_a_public_log_gives_its_stated_score_or_warning(workspace, shared_data, capsys, folder):
    rates, warning = STATED[folder]
    import_paths(workspace, [shared_data / "harness-logs" / folder])
    assert [row["rate"] for row in select(workspace, "run_scores")] == pytest.approx(rates)
    printed = capsys.readouterr().err
    assert warning in printed if warning else "Warning" not in printed


def test_three_models_give_the_stated_paired_counts(workspace, shared_data):
    gpt, claude, gemini = import_paths(
        workspace, [shared_data / "harness-logs/inspect/popularity-three-models"]
    )
    stated = {
        (gpt, claude): [50, 2, 7, 41],
        (gpt, gemini): [51, 1, 15, 33],
        (claude, gemini): [56, 1, 10, 33],
    }
    for (first, second), counts in stated.items():
        outcomes = [row["outcome"] for row in select(workspace, "paired", first.run_id, second.run_id)]
        assert [
            outcomes.count(name) for name in ("both", "baseline_only", "candidate_only", "neither")
        ] == counts


def test_unequal_coverage_compares_only_on_the_overlap(cli, workspace, shared_data):
    names = [run.run_name for run in import_paths(workspace, [shared_data / "harness-logs/inspect/arc-easy"])]
    assert cli("compare", *names).code == 2
    paired = cli("compare", *names, "--overlap", "--format", "json").json
    assert (paired["n"], paired["both"], paired["candidate_only"]) == (3, 1, 2)


def test_rates_become_runs_and_other_metrics_reported_figures(workspace, shared_data, capsys):
    logs = shared_data / "harness-logs"
    import_paths(
        workspace, [logs / "lm-eval/truthfulqa-gpt-neo-125m", logs / "every-eval-ever/v0.2.0-aggregate"]
    )
    bleu, rouge, *_ = select(workspace, "run_scores")
    assert (bleu["n"], bleu["n_correct"], round(rouge["rate"], 6)) == (817, 320, 0.358629)
    figures = {
        (row["benchmark"], row["metric"]): row["value"] for row in select(workspace, "reported_figures")
    }
    assert (round(figures["truthfulqa_gen", "bleu_max"], 6), figures["IFEval", "score"]) == (
        13.827668,
        0.4486,
    )
    assert "Warning" not in capsys.readouterr().err


def test_samples_that_fail_their_checksum_are_marked(cli, shared_data, tmp_path):
    for file in (shared_data / "harness-logs/every-eval-ever/v0.3.0").iterdir():
        (tmp_path / file.name).write_text(file.read_text().replace("The answer is 4.", "4"))
    (row,) = json.loads(cli("import", next(tmp_path.glob("*.jsonl")), "--format", "json").out)
    assert "checksum mismatch" in row["marks"]
