import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE

pytestmark = pytest.mark.slow

BOARD = "leaderboard/agentic/"


def names(page, table="[data-table]"):
    return page.locator(table).first.locator("tbody tr:visible .bl-name")


def models(*numbers):
    return [f"model-{number}" for number in numbers]


def test_a_column_sorts_both_ways_and_back_and_the_url_keeps_it(visit):
    page = visit.open("suites/quiz/")
    by_score = models(8, 5, 2, 9, 6, 3, 10, 7, 4, 1)
    header = page.locator("[data-table]").first.get_by_role("button", name="Run", exact=True)
    header.click()
    expect(names(page)).to_have_text(models(*range(1, 11)))
    page.keyboard.press("Enter")
    page.reload()
    expect(names(page)).to_have_text(models(*range(10, 0, -1)))
    expect(page.locator("th[aria-sort=descending]")).to_have_text("Run")
    header.click()
    expect(names(page)).to_have_text(by_score)
    assert "sort" not in page.url


def test_rows_filter_by_words_and_the_url_keeps_it(visit):
    page = visit.open("suites/quiz/")
    page.get_by_label("Filter rows").first.fill("MODEL-1")
    page.reload()
    expect(names(page)).to_have_text(models(10, 1))
    expect(page.get_by_text("2 of 10 rows")).to_be_visible()


def test_numbers_sort_as_numbers_dates_as_text_and_missing_values_last(visit):
    sort = """async ([module, cells]) => {
      const { SortableTable } = await import(module);
      const table = document.body.appendChild(document.createElement("table"));
      table.dataset.table = `t${cells.length}`;
      table.createTHead().insertRow().insertCell().textContent = "Value";
      const body = table.createTBody();
      for (const text of cells) body.insertRow().insertCell().textContent = text;
      SortableTable.of(table);
      return [0, 1].map(() => {
        table.querySelector("button").click();
        return [...body.rows].map((row) => row.textContent);
      });
    }"""
    page, module = visit.open(""), f"{visit.address}results/assets/explore/tables.js"
    assert page.evaluate(sort, [module, ["9.5%", "–", "1,200", "−3.1"]]) == [
        ["1,200", "9.5%", "−3.1", "–"],
        ["−3.1", "9.5%", "1,200", "–"],
    ]
    assert page.evaluate(sort, [module, ["2026-03-01", "2026-01-05"]])[0] == ["2026-01-05", "2026-03-01"]


def test_a_readers_limit_hides_rows_and_is_marked_as_their_own(visit):
    page = visit.open(BOARD)
    expect(names(page, "[data-board]")).to_have_text(["quick", "steady", "careful"])
    expect(page.get_by_text("Your own view, not")).to_be_hidden()
    page.get_by_text("Rank by your own").click()
    page.get_by_label("Most memory").fill("2048")
    page.reload()
    expect(names(page, "[data-board]")).to_have_text(["quick", "steady"])
    expect(page.get_by_text("Your own view, not the published ranking")).to_be_visible()
    # With the weights untouched, the reader's score is the published composite.
    expect(page.locator("[data-board]").first.locator("td.ex-own:visible")).to_have_text(
        ["1", "1.6000", "2", "0.6000"]
    )


def test_a_readers_weights_change_the_order_and_leave_the_published_ranks(visit):
    page = visit.open(BOARD)
    page.get_by_text("Rank by your own").click()
    page.get_by_role("slider", name="Speed").fill("0")
    page.get_by_role("slider", name="Low memory").fill("0")
    page.get_by_role("slider", name="Unhappy").fill("3")
    expect(names(page, "[data-board]")).to_have_text(["careful", "steady", "quick"])
    cells = page.locator("[data-board] tbody tr").first.locator("td")
    # (0.7 + 3 × 0.9) / 4, and still third as published.
    assert cells.all_inner_texts()[:3] == ["1", "0.8500", "3"]
    page.get_by_role("button", name="Show the published order").click()
    expect(names(page, "[data-board]")).to_have_text(["quick", "steady", "careful"])
    assert "?" not in page.url


def test_weights_of_zero_rank_a_row_that_has_no_speed(visit):
    page = visit.open(f"{BOARD}?speed-weight=0")
    own = page.locator("tr", has_text="untimed").locator("td.ex-own")
    expect(own).to_have_text(["–", "–"])
    page.get_by_role("slider", name="Low memory").fill("0")
    expect(own).to_have_text(["1", "0.4000"])


def test_a_limit_leaves_no_empty_table_and_no_word_or_chart_about_a_hidden_row(visit):
    page = visit.open(f"{BOARD}?min-tok-s=60")
    lede, charts = page.locator(".bl-lede:visible"), page.locator(".bl-chart:visible")
    expect(lede).to_have_text("By your limits and weights, quick ranks first in group 1.")
    expect(page.locator("[data-board]:visible, [data-heading]:visible")).to_have_count(2)
    expect(charts).to_have_count(0)
    page.get_by_label("Most memory").fill("1")
    expect(lede).to_have_text("No row is within your limits.")
    expect(page.locator("[data-board]:visible")).to_have_count(0)
    page.get_by_role("button", name="Show the published order").click()
    expect(lede).to_contain_text("composite")
    expect(charts.first).to_be_visible()


@pytest.mark.parametrize("view", ["", "?speed-weight=0"])
def test_a_models_name_stays_in_view_while_its_row_scrolls_on_a_phone(visit, view):
    visit.page.set_viewport_size(PHONE)
    page = visit.open(BOARD + view)
    expect(page.locator(".ex-sort").first).to_be_attached()
    row = page.locator("[data-board] tbody tr").first
    row.locator("td").last.scroll_into_view_if_needed()
    assert page.locator("[data-board] .bl-scroll").first.evaluate("table => table.scrollLeft") > 200
    expect(row.locator(".bl-name")).to_be_in_viewport(ratio=1)
