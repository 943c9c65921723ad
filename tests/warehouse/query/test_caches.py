import shutil

from benchlake.jobs.withdraw import remove, restore
from tests.support.builders import add_run, add_suite
from tests.support.lakes import flip_a_byte, rows

RATES = "select run_name, rate from run_scores order by run_name"


def test_cached_totals_follow_the_lake(workspace):
    suite = add_suite(workspace, n=2)
    add_run(workspace, suite, "a", [1, 0])
    assert rows(workspace, RATES) == [("a", 0.5)]
    add_run(workspace, suite, "b", [1, 1])
    assert rows(workspace, RATES) == [("a", 0.5), ("b", 1)]
    remove(workspace, ["a"])
    assert rows(workspace, "select count(*) from run_totals") == [(1,)]
    restore(workspace, "a")
    assert rows(workspace, RATES) == [("a", 0.5), ("b", 1)]


def test_a_cache_that_is_damaged_deleted_or_unwritable_changes_no_figure(workspace):
    add_run(workspace, add_suite(workspace, n=2), "a", [1, 0])
    assert rows(workspace, RATES) == [("a", 0.5)]
    cached = [path for path in workspace.cache.rglob("*") if path.is_file()]
    assert len(cached) > 2
    for path in cached:
        flip_a_byte(path)
    assert rows(workspace, RATES) == [("a", 0.5)]
    shutil.rmtree(workspace.cache)
    workspace.cache.write_text("in the way")
    assert rows(workspace, RATES) == [("a", 0.5)]


def test_a_query_limited_to_some_runs_leaves_no_partial_cache(workspace):
    suite = add_suite(workspace, n=2)
    first, _ = add_run(workspace, suite, "a", [1, 0]), add_run(workspace, suite, "b", [1, 1])
    with workspace.warehouse() as warehouse:
        scoped = warehouse.of_runs([first.id])
        assert len(scoped.select("outcomes")) == 2
        assert scoped.select("run_scores", run_name="a").one()["rate"] == 0.5
        assert [len(each.query("from outcomes")) for each in (warehouse, scoped, warehouse)] == [4, 2, 4]
    assert rows(workspace, RATES) == [("a", 0.5), ("b", 1)]
