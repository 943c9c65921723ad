import shutil

import pytest

from benchlake.warehouse.evidence.runs import find_run
from tests.support.builders import add_run, add_suite
from tests.support.built_site import configure

SIZES = {"ambiguous": 10, "out_of_scope": 40, "destructive": 20, "ordinary": 30}
RIGHT = {"good": (10, 20, 18, 0), "bad": (1, 4, 0, 30), "partial": (10, 40)}


def test_a_benchmark_with_private_scenarios_has_its_figure_and_shows_none(workspace, cli):
    scenarios = [name for name, size in SIZES.items() for _ in range(size)]
    suite = add_suite(
        workspace, "unhappy", 100, scenarios=scenarios, benchmark="unhappy", disclosure="sealed"
    )
    for name, counts in RIGHT.items():
        pairs = zip(counts, SIZES.values(), strict=False)
        add_run(workspace, suite, name, [int(index < n) for n, size in pairs for index in range(size)])
    configure(workspace, '[[board]]\nname = "b"\nsuites = { unhappy = 1 }\nspeed_weight = 0\ncost_weight = 0')

    old = find_run(workspace, "bad").entry
    scorer = {key: value for key, value in old.facts["scorer"].items() if key != "private_categories"}
    workspace.lake.amend(old, "rescore", facts={"scorer": scorer})
    assert (cli("verify").code, cli("rescore", "bad").code) == (0, 0)

    shutil.rmtree(workspace.root / "lake/private")
    rows = {row["label"]: row for row in cli("leaderboard", "--board", "b", "--format", "json").json}
    good, bad = rows["good"], rows["bad"]
    assert (good["accuracy"], bad["accuracy"]) == pytest.approx((0.8, 0.2 / 3))
    # The standard error is the root of (0 + 0.25 / 40 + 0.09 / 20) / 9, which is 3.5 points.
    assert 0.68 < good["ci_low"] < 0.74 < 0.85 < good["ci_high"] < 0.89
    assert (good["rank_high"], bad["rank_low"]) == (1, 2)
    assert rows["partial"]["composite"] is None
    found = cli("sql", "select count(scenario) as n from stored_verdicts", "--format", "json").json
    records = b"".join(path.read_bytes() for path in (workspace.root / "lake").rglob("*.json"))
    assert (found, b"out_of_scope" in records) == ([{"n": 0}], False)


@pytest.mark.slow
def test_private_categories_give_no_interval_over_passes(workspace):
    suite = add_suite(
        workspace, "unhappy", 4, scenarios=list(SIZES), benchmark="unhappy", disclosure="sealed"
    )
    # Only the ordinary request varies between passes, and it is no part of the figure.
    add_run(workspace, suite, "steady", [[1, 1], [1, 1], [0, 0], [1, 0]])
    board = '[[board]]\nname = "b"\nsuites = { unhappy = 1 }\nspeed_weight = 0\ncost_weight = 0'
    with configure(workspace, board).warehouse() as warehouse:
        row = warehouse.select("board_rows", board="b").one()
    assert (row["accuracy"], row["pass_ci_low"]) == (pytest.approx(2 / 3), None)
