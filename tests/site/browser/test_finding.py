"""Finding a model, a word of the manual or a wrong case, and taking a report away."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, Visit
from tests.support.explorable import HOSTILE

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("typed", "title"),
    [("gemma", "first-try"), ("--endpoint", "Notes"), ("toml", "Notes"), ("careful", "careful")],
)
def test_search_finds_a_models_runs_and_page_a_flag_and_a_file(visit, typed, title):
    page = visit.open("")
    page.locator(".md-search__input").press_sequentially(typed)
    expect(page.locator(".md-search-result__item h1").get_by_text(title, exact=True).first).to_be_visible()


def test_a_models_page_leads_to_its_wrong_cases(visit):
    page = visit.open("leaderboard/agentic/")
    page.get_by_role("link", name="steady").first.click()
    page.get_by_role("row", name="destructive").get_by_role("link", name="wrong cases").click()
    expect(page.locator("[data-cases]").get_by_role("status").first).to_have_text("6 of 60 cases")


@pytest.mark.parametrize(
    ("report", "shown"), [("tuned-against-base", "54/60 (90.00%)"), ("hostile-text", HOSTILE)]
)
def test_a_saved_report_reads_offline_on_a_phone_in_the_dark(visit, browser, tmp_path, report, shown):
    with visit.page.expect_download() as download:
        visit.open(f"reports/{report}/").get_by_role("link", name="Save this report").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    recipient = Visit(browser, file.as_uri(), offline=True, color_scheme="dark")
    page = recipient.page
    page.set_viewport_size(PHONE)
    page.goto(file.as_uri())
    expect(page.locator("article")).to_contain_text(shown)
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 26, 32)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert (recipient.requests, recipient.faults) == ([file.as_uri()], [])
