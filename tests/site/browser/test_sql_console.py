import contextlib
import csv
import datetime
import decimal
import html
import io
import json
import math
import re
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from benchlake.cli.main import run_command
from benchlake.site.rendering.links import sql_query
from benchlake.warehouse.query.relations import all_relations
from tests.support.browser import Visit
from tests.support.explorable import HOSTILE

pytestmark = pytest.mark.slow

ARGUMENTS = {
    "baseline": "'base'",
    "candidate": "'tuned'",
    "scores": "[0.5, 0.7, 0.6]",
    "reference_run": "'base'",
    "derivative_run": "'tuned'",
    "margin_pp": "2",
}
"""What each table macro is called with, by the name of its parameter."""

START_ENGINE = """async () => {
  const { Engine, loadFiles } = await import(new URL("../assets/explore/sql/engine.js", location.href));
  window.engine = new Engine(await loadFiles(JSON.parse(document.querySelector("[data-sql]").dataset.sql)));
}"""


@pytest.fixture(scope="module")
def console(browser, address):
    """One open SQL page for the module, since its engine takes seconds to start."""
    reader = Visit(browser, address)
    yield reader.open("sql/")
    assert reader.faults == []


@pytest.fixture(scope="module")
def in_wasm(console):
    console.evaluate(START_ENGINE)
    return lambda sql: console.evaluate("sql => engine.query(sql).catch(error => error.message)", sql)


def run(page, sql):
    page.get_by_label("Query", exact=True).fill(sql)
    page.keyboard.press("Control+Enter")
    return result_of(page)


def result_of(page):
    expect(page.locator("[data-sql]")).to_have_attribute("aria-busy", "false")
    if page.get_by_role("alert").is_visible():
        return page.get_by_role("alert").inner_text()
    rows = page.get_by_label("Result", exact=True).locator("tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")


def comparable(value):
    """The engines' mathematics differ in the last bits, and JavaScript has one kind of number."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [comparable(item) for item in value]
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "milliseconds").removesuffix(".000")
    if isinstance(value, int | float | decimal.Decimal) and not isinstance(value, bool):
        return "nan" if math.isnan(value) else float(f"{float(value):.8g}") if abs(value) > 1e-14 else 0.0
    return value


def differences(explored, in_wasm, queries):
    found = {}
    with explored.warehouse() as warehouse:
        for sql in queries:
            native, wasm = warehouse.query(sql), in_wasm(sql)
            if isinstance(wasm, str):
                found[sql] = wasm
                continue
            expected = sorted(comparable([list(row.values()) for row in native]), key=repr)
            actual = sorted(comparable(wasm["rows"]), key=repr)
            if (list(native.columns), expected) != (wasm["columns"], actual):
                found[sql] = next(
                    (pair for pair in zip(expected, actual, strict=False) if pair[0] != pair[1]), "shape"
                )
    return "\n".join(f"{sql}: {difference}" for sql, difference in found.items())


def call_of(relation):
    parameters = relation.signature.partition("(")[2].removesuffix(")")
    if not parameters:
        return relation.name
    names = [name.strip() for name in parameters.split(",") if ":=" not in name]
    return f"{relation.name}({', '.join(ARGUMENTS[name] for name in names)})"


def test_every_public_view_and_table_macro_gives_the_native_rows(explored, in_wasm):
    public = [relation for relation in all_relations().values() if relation.kind == "views"]
    assert differences(explored, in_wasm, [f"select * from {call_of(relation)}" for relation in public]) == ""


def test_every_kind_of_query_that_a_page_offers_gives_the_native_rows(explored, in_wasm):
    text = "".join(page.read_text() for page in sorted((explored.root / "site").rglob("*.html")))
    offered = [unquote(html.unescape(link)) for link in re.findall(r'sql/\?query=([^"]+)"', text)]
    offered += [html.unescape(sql) for sql in re.findall(r'class="ex-chip" data-query="([^"]+)"', text)]
    kinds = {re.sub(r"'(?:[^']|'')*'", "?", sql): sql for sql in offered}
    assert len(kinds) > 10
    assert differences(explored, in_wasm, kinds.values()) == ""


def test_a_query_typed_in_the_page_equals_benchlake_sql(explored, console):
    sql = "select run_name, n, n_correct, rate from run_scores where suite = 'phone' order by run_name"
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert run_command(["-C", str(explored.root), "sql", sql, "--format", "json"]) == 0
    printed = json.loads(out.getvalue())
    assert printed[1] == {"run_name": "tuned", "n": 60, "n_correct": 54, "rate": 0.9}
    assert run(console, sql) == [
        list(printed[0]),
        *([str(value) for value in row.values()] for row in printed),
    ]
    assert "query=select" in console.url


def test_nothing_heavy_loads_until_a_query_is_run(visit):
    page = visit.open("sql/")
    page.get_by_label("Find a view or a column").fill("N_WRONG")
    page.get_by_text("field_errors", exact=True).click()
    page.get_by_label("Query", exact=True).fill("select ")
    page.get_by_role("button", name="n_wrong").first.click()
    expect(page.get_by_label("Query", exact=True)).to_have_value("select n_wrong")
    expect(page.locator("summary", has_text="evidence_files")).to_be_hidden()
    assert [url for url in visit.requests if "duckdb" in url] == []


def test_a_shared_link_runs_its_query_and_a_long_one_can_be_stopped(visit):
    page = visit.open(
        "sql/" + sql_query("select count(*) as n from range(1000000000000) where range % 7 = 1")
    )
    page.get_by_role("button", name="Stop").click()
    assert result_of(page) == "Stopped."
    assert run(page, "select count(*) as n from outcomes where run_name = 'base'") == [["n"], ["60"]]


def test_an_example_runs_at_a_click(console):
    console.get_by_role("button", name="Compare two runs").click()
    assert result_of(console)[0][:3] == ["n", "baseline_only", "candidate_only"]


def test_values_of_every_kind_read_as_they_do_in_duckdb(console):
    sql = """select 9007199254740993 as a, 1.5 as b, null as c, [1, null] as d, {'k': ['v']} as e,
        date '2026-01-02' as f, timestamp '2026-01-02 03:04:05' as g, true as h, sum(2) as i, 'x' as i"""
    head, row = run(console, sql)
    assert head == [*"abcdefghi", "i"]
    assert row[:5] == ["9007199254740993", "1.5", "NULL", "[1,null]", '{"k":["v"]}']
    assert row[5:] == ["2026-01-02", "2026-01-02 03:04:05", "true", "2", "x"]


def test_an_empty_result_keeps_its_columns(console):
    assert run(console, "select run_name from runs where false") == [["run_name"]]


def test_a_large_result_shows_in_pages_and_downloads_whole(console):
    assert len(run(console, "select range as n from range(5000)")) == 1 + 100
    console.get_by_label("Next rows").click()
    assert result_of(console)[1] == ["100"]
    with console.expect_download() as download:
        console.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text().split() == ["n", *map(str, range(5000))]


def test_a_hostile_output_stays_text_in_the_page_and_in_a_spreadsheet(console):
    assert run(console, "select output, -1 as n from outputs where output like '=%'")[1] == [
        f"={HOSTILE}",
        "-1",
    ]
    with console.expect_download() as download:
        console.get_by_role("button", name="Download CSV").click()
    assert list(csv.reader(io.StringIO(download.value.path().read_text())))[1] == [f"'={HOSTILE}", "-1"]
    assert console.evaluate("window.owned") is None


def test_a_query_can_neither_change_the_database_nor_fetch_a_file(console, address):
    assert "read-only" in run(console, "delete from stored_verdicts")
    assert "locked" in run(console, "set enable_external_access = true")
    assert "disabled" in run(console, f"select * from read_text('{address}sitemap.xml')")


def test_an_error_in_the_middle_of_a_result_is_not_shown_as_a_short_result(console):
    assert "boom" in run(console, "select if(range = 50000, error('boom'), range) from range(60000)")
