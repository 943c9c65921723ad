"""A workspace that the first release stored. Every later one must open it whole, with the same figures.

It holds each kind of record and each disclosure level. Neither it nor its figures are ever regenerated.
"""

import json
import shutil
from pathlib import Path

import pytest

from benchlake.warehouse.context import Context
from tests.support.built_site import read_page
from tests.support.lakes import files_of, rows

FIXTURE = Path(__file__).parent / "fixtures" / "format-1"
FIGURES = json.loads(FIXTURE.with_suffix(".json").read_text(encoding="utf-8"))


@pytest.fixture
def workspace(tmp_path):
    return Context.open(shutil.copytree(FIXTURE, tmp_path / "workspace"))


def test_it_gives_the_same_figures(workspace):
    with workspace.warehouse() as warehouse:
        for query, expected in FIGURES.items():
            found = [list(row.values()) for row in warehouse.query(query)]
            assert found == [pytest.approx(row) for row in expected], query


def test_it_verifies_and_builds_unchanged(workspace, cli):
    before = files_of(workspace.root / "lake")
    assert cli("verify", "--format", "json").json == []
    assert cli("build").code == 0
    assert "21/24" in read_page(workspace.root / "site", "reports/tuned-against-base/").text
    assert files_of(workspace.root / "lake") == before


def test_its_history_can_be_added_to(workspace, cli):
    assert cli("restore", "withdrawn").code == cli("rescore").code == 0
    assert rows(workspace, "select rate from run_scores where run_name = 'withdrawn'") == [(1,)]
