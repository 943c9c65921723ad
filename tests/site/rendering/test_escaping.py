import html
import re

import markdown
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchlake import formatting
from benchlake.site.rendering import links
from benchlake.site.rendering.escaping import plain, prose

EXTENSIONS = [
    *("admonition", "attr_list", "def_list", "footnotes", "md_in_html", "smarty", "tables", "toc"),
    *(f"pymdownx.{name}" for name in ("snippets", "magiclink", "emoji", "keys", "mark", "tilde", "caret")),
    *(f"pymdownx.{name}" for name in ("critic", "arithmatex", "superfences", "details", "tabbed")),
]
RENDERER = markdown.Markdown(extensions=EXTENSIONS)
SYNTAX = [
    *"<>&*_`[](){}|\\#~^$@!?-+=:.\"' \n1a",
    *("--8<-- ", "<b>", "&amp;", ":smile:", "http://a.test", "www.a.test", "1. ", "{{ 7 }}", "[TOC]", "    "),
]


@given(st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=8).map("".join))
@example('--8<-- "README.md"')
@example("[click](javascript:alert(1))")
@example("- __a__ ++ctrl++ ==b==")
def test_text_survives_markdown_and_its_extensions_unchanged(text):
    page = RENDERER.reset().convert(plain(text))
    assert re.findall("<[^>]*>", page) == ["<p>", "</p>"]
    assert html.unescape(page[3:-4]) == text


def test_everyday_names_and_figures_stay_readable_in_the_source():
    text = "Qwen/Qwen2.5-0.5B turn_on_flashlight 602/756 (79.63%), −8.07"
    assert plain(text) == text


def test_characters_that_reorder_or_hide_text_are_spelt_out():
    assert html.unescape(plain("a\u202eb\x02\ud800")) == "a\\u202eb\\x02\\ud800"


def test_an_authors_markdown_keeps_its_style_and_code_but_runs_no_html():
    assert prose("**a** `x < y` <script>") == "**a** `x < y` &lt;script>"


@given(st.text())
@example("../../etc")
@example("")
def test_a_slug_is_one_harmless_path_segment(name):
    assert re.fullmatch(r"[a-z0-9][a-z0-9-]{0,70}", links.slug(name))


def test_names_that_look_alike_get_different_slugs():
    assert len({links.slug(name) for name in ("a-b", "a/b", "A-B", "a b", "a-b-")}) == 5


@pytest.mark.parametrize(
    ("page", "index", "expected"),
    [
        ("", "", "results/runs/a/"),
        ("results/suites/s", "", "../../runs/a/"),
        ("results/runs/a", "index.html", "./index.html"),
    ],
)
def test_links_are_relative_to_their_page(page, index, expected):
    assert links.resolve(str(links.run_url("a")), page, "results", index) == expected


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formatting.points(-0.00001), "0.00"),
        (formatting.percent(1 / 32), "3.13%"),
        (formatting.percent(None), "–"),
        (formatting.p_value(0.04996), "0.04996"),
        (formatting.compact(999_900), "1M"),
        (formatting.number(float("nan")), "–"),
    ],
)
def test_numbers_at_an_edge(shown, expected):
    assert shown == expected
