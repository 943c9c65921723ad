"""The user's mkdocs.yml and navigation."""

import pytest

from benchlake.errors import BenchlakeError
from benchlake.site.page import Page
from benchlake.site.publishing.navigation import navigation
from benchlake.site.publishing.settings import merged, read_settings, write_settings

PAGES = [Page("runs/", "Runs", "", nav=("Runs",)), Page("runs/a/", "a", "")]
RUNS = {"Runs": "results/runs/index.md"}


def read(root, text):
    (root / "mkdocs.yml").write_text(text)
    return read_settings(root, root / ".benchlake" / "site")


@pytest.mark.parametrize(
    ("declared", "own", "expected"),
    [
        (None, ["b/c.md", "a.md"], [{"Overview": "index.md"}, RUNS, "a.md", {"B": ["b/c.md"]}]),
        (["index.md"], ["index.md", "x.md"], ["index.md", {"Results": ["results/index.md", RUNS]}]),
        (
            [{"Scores": "results/index.md"}, "index.md"],
            ["index.md"],
            [{"Scores": ["results/index.md", RUNS]}, "index.md"],
        ),
        (["index.md", {"All": "results/runs/index.md"}], [], ["index.md", {"All": "results/runs/index.md"}]),
    ],
)
def test_generated_pages_join_the_users_navigation(declared, own, expected):
    assert navigation(declared, own, PAGES, "results") == expected


def test_the_users_values_win_and_their_tags_pass_through(tmp_path):
    (tmp_path / "base.yml").write_text("theme: {font: {text: Inter}}\nextra_css: [mine.css]")
    settings = read(tmp_path, "INHERIT: base.yml\nsite_name: !ENV [NAME, Mine]\ntheme: {custom_dir: over}")
    values = merged(settings, [], "results", ["assets/a.css"])
    assert values["theme"]["font"] == {"text": "Inter"}
    assert values["extra_css"] == ["results/assets/a.css", "mine.css"]
    (stage := tmp_path / "stage").mkdir()
    write_settings(settings, values, stage)
    written = (stage / "mkdocs.yml").read_text()
    assert "site_name: !ENV [NAME, Mine]" in written
    assert "custom_dir: ../over" in written


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: b\n c: [", "mkdocs.yml, line 2"),
        ("- a", "must hold settings"),
        ("nav: index.md", "nav must be a list"),
        ("site_dir: .", "separate folders"),
        ("site_dir: docs/out", "separate folders"),
        ("docs_dir: absent", "not a folder"),
        ("INHERIT: mkdocs.yml", "leads back"),
    ],
)
def test_unusable_settings_are_refused(tmp_path, text, message):
    with pytest.raises(BenchlakeError, match=message):
        read(tmp_path, text)
