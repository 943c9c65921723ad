"""The repository's own site, as a clone builds it."""

import os
import shutil
import subprocess
import sys
from operator import truediv
from pathlib import Path
from statistics import mean

import pytest

from tests.support.manual import DOCS

ROOT = DOCS.parent


def test_the_committed_lake_is_small_and_holds_only_our_own_cases(cli):
    public = [path for path in (ROOT / "lake").rglob("*.*") if "private" not in path.relative_to(ROOT).parts]
    assert 0 < sum(path.stat().st_size for path in public) < 5_000_000
    assert {suite["licence"] for suite in cli("-C", ROOT, "suite", "list", "--format", "json").json} == {
        "MIT"
    }


@pytest.mark.slow
def test_the_evidence_verifies_and_builds_strictly_with_the_manual(cli, tmp_path):
    clone = tmp_path / "clone"
    for folder in ("docs", "lake"):
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("private", "results"))
    for file in ("benchlake.toml", "mkdocs.yml"):
        shutil.copy(ROOT / file, clone)
    for command in ("verify", "build"):
        result = cli("-C", clone, command)
        assert result.code == 0, result.err
    assert "SmolLM2-360M" in (clone / "site/results/leaderboard/agentic/index.html").read_text("utf-8")


@pytest.mark.slow
def test_published_results_become_leaderboards_with_their_published_figures(cli, tmp_path, shared_data):
    def script(*arguments):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = ["bash", ROOT / "scripts/published_leaderboard.sh", *arguments]
        return subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)

    data, workspace = tmp_path / "their results", tmp_path / "my board"
    assert script(data, workspace).returncode == 2 and not workspace.exists()
    for folder in ("bfcl/v4", "tau/tau1"):
        shutil.copytree(shared_data / folder, data / folder)
    done = script(data, workspace)
    assert done.returncode == 0, done.stderr

    query = "select board, label, accuracy from leaderboard where rank = 1"
    rows = cli("-C", workspace, "sql", query, "--format", "json").json
    # The counts in BFCL's score files, and the figure in tau-bench's README.
    right, asked = (
        (374, 182, 176, 180, 204, 202, 780, 13, 14, 14),
        (400, 200, 200, 200, 240, 258, 1053, 16, 24, 16),
    )
    assert [tuple(row.values()) for row in rows] == [
        ("agentic", "Qwen_Qwen3-4B-Instruct-2507", pytest.approx(mean(map(truediv, right, asked)))),
        ("tau1-airline", "gpt-4o", pytest.approx(0.42)),
    ]
    assert "42.0" in (workspace / "site/results/leaderboard/tau1-airline/index.html").read_text("utf-8")
