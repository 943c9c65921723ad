import shutil

import duckdb
import pytest

from benchlake.scoring.verdict import Output
from benchlake.warehouse.context import Context
from benchlake.warehouse.query.database import write_database
from benchlake.warehouse.query.relations import all_relations
from tests.support import explorable
from tests.support.builders import add_run, add_suite


def published(workspace, path, **options):
    with workspace.warehouse() as warehouse:
        write_database(warehouse, path, **options)
    return path


def rows(path, sql):
    with duckdb.connect(path, read_only=True) as connection:
        return connection.execute(sql).fetchall()


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    return published(explorable.explorable_workspace(folder / "workspace"), folder / "it's.duckdb")


def test_stock_duckdb_opens_it_with_every_public_view_and_macro(database):
    names = rows(
        database, "select view_name from duckdb_views() union select function_name from duckdb_functions()"
    )
    public = {name for name, relation in all_relations().items() if relation.kind in ("views", "macros")}
    assert public <= {name for (name,) in names}
    assert rows(database, "select n_correct, n from run_scores where run_name = 'base'") == [(40, 60)]
    assert rows(database, "select baseline_only, candidate_only from comparison('base', 'tuned')") == [
        (4, 18)
    ]


def test_it_holds_nothing_private_and_no_path(database):
    tables = [name for (name,) in rows(database, "select table_name from duckdb_tables()")]
    text = str([rows(database, f"select * from {table}") for table in tables])
    text += str(rows(database, "select sql from duckdb_views() where not internal"))
    assert "a public answer" in text
    hidden = (explorable.SECRET_REQUEST, explorable.SECRET_GOLD, explorable.SEALED_OUTPUT, "sealed-case")
    assert [secret for secret in (*hidden, str(database.parent)) if secret in text] == []


@pytest.mark.slow
def test_a_clone_with_no_cache_gives_the_same_rows(workspace, tmp_path):
    suite = add_suite(workspace, n=30, families=[f"f{index // 2}" for index in range(30)])
    for name in "cab":
        add_run(workspace, suite, name, [int((index + ord(name)) % 3 > 0) for index in range(30)])
        with workspace.warehouse() as warehouse:
            warehouse.select("run_scores")
    shutil.copytree(workspace.root, tmp_path / "clone", ignore=shutil.ignore_patterns(".benchlake"))
    first = published(workspace, tmp_path / "first.duckdb")
    second = published(Context.open(tmp_path / "clone"), tmp_path / "second.duckdb")
    for (table,) in rows(first, "select table_name from duckdb_tables()"):
        assert rows(first, f"from {table} order by all") == rows(second, f"from {table} order by all")


@pytest.mark.slow
def test_prompts_can_be_left_out(workspace, tmp_path):
    suite = add_suite(workspace, n=1)
    explorable.add_outputs(workspace, suite, "a", [Output("c00000", "hi", prompt="Say hi")])
    query = "select output, prompt from outputs"
    assert rows(published(workspace, tmp_path / "light.duckdb", with_prompts=False), query) == [("hi", None)]
    assert rows(published(workspace, tmp_path / "whole.duckdb"), query) == [("hi", "Say hi")]
