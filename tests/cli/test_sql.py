import csv
import io

import pytest

from tests.support.builders import add_run, add_suite
from tests.support.lakes import files_of


@pytest.fixture(autouse=True)
def one_run(workspace):
    add_run(workspace, add_suite(workspace, n=2), "a", [1, 0])


def test_a_query_comes_from_an_argument_a_file_or_standard_input(workspace, cli, monkeypatch):
    query = "-- the rate\nselect rate from run_scores;"
    (workspace.root / "rate.sql").write_text(query, encoding="utf-16")
    monkeypatch.setattr("sys.stdin", io.StringIO(query))
    for source in ([query], ["rate.sql"], []):
        assert cli("sql", "--format", "json", "--", *source).json == [{"rate": 0.5}]


def test_the_prompt_goes_on_after_an_error(cli, monkeypatch):
    typed = io.StringIO("from nothing;\n.views\nselect run_name\nfrom runs;\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    outcome = cli("sql", "--format", "csv")
    assert outcome.code == 0
    assert "nothing" in outcome.err
    assert "run_scores,One row per run" in outcome.out
    assert "run_name\na\n" in outcome.out


@pytest.mark.parametrize(
    "query",
    [
        "copy (select 1) to 'lake/format.json'",
        "select 1; copy (select 1) to 'lake/x.csv'",
        "explain analyze copy (select 1) to 'lake/x.csv'",
        "with x as /* hidden */ (copy (select 1) to 'lake/x.csv') select * from x",
        "from \"query\"('with x as (copy (select 1) to ''lake/x.csv'') select * from x')",
        "from enable_logging(storage = 'file', storage_path = 'lake')",
        "export database 'lake'",
        "attach 'lake/x.duckdb'",
        "delete from outcomes",
        "set temp_directory = 'lake'",
    ],
)
def test_sql_cannot_change_the_lake(workspace, cli, query):
    before = files_of(workspace.root / "lake")
    outcome = cli("sql", query)
    assert (outcome.code, outcome.out) == (2, "")
    assert "can only read" in outcome.err
    assert files_of(workspace.root / "lake") == before


@pytest.mark.parametrize(
    "query",
    [
        "describe outcomes",
        "summarize outcomes",
        "explain from outcomes",
        "pivot outcomes on correct using count(*) group by run_name",
        "select 'as (copy' as copy, 'é' as query",
        "show tables",
    ],
)
def test_every_way_of_reading_is_allowed(cli, query):
    assert cli("sql", query, "--format", "json").json


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        ("interval 14 months", "1 year 2 months"),
        ("date 'infinity'", "infinity"),
        ("timestamp_ns '2026-01-02 03:04:05.123456789'", "2026-01-02 03:04:05.123456789"),
        ("'a\\x00'::blob", "a\\x00"),
        ("0.1::float", 0.1),
        ("{'n': sum(3), 'at': [time '24:00:00', null]}", {"n": 3, "at": ["24:00:00", None]}),
        ("map {true: 1.5}", {"true": 1.5}),
    ],
)
def test_a_value_that_python_would_change_is_printed_as_duckdb_has_it(cli, value, printed):
    assert cli("sql", f"select {value} as v", "--format", "json").json == [{"v": printed}]


def test_every_type_prints_and_csv_keeps_a_decimals_digits(cli):
    largest = list(csv.DictReader(io.StringIO(cli("sql", "from test_all_types()", "--format", "csv").out)))[1]
    assert largest["dec38_10"] == f"{'9' * 28}.{'9' * 10}"


def test_a_mistake_is_a_message(cli):
    outcome = cli("sql", "select nope from runs")
    assert outcome.code == 2
    assert '"nope"' in outcome.err
    assert "Traceback" not in outcome.err


def test_text_stays_text_in_every_format(cli):
    query = "select '=1+1' as a, 'x|y<b>' || chr(27) as b, null as c, 1 as a"
    assert cli("sql", query, "--format", "csv").out.splitlines()[1] == "'=1+1,x|y<b>\x1b,,1"
    assert "| x\\|y&lt;b>\\\\x1b | — |" in cli("sql", query, "--format", "markdown").out
    assert "\x1b" not in cli("sql", query).out
    assert list(cli("sql", query, "--format", "json").json[0].values()) == ["=1+1", "x|y<b>\x1b", None, 1]
