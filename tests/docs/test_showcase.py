"""The repository's own site, as a clone builds it."""

import shutil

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
