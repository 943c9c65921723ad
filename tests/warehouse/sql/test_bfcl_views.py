import math

import pytest
from statsmodels.stats.proportion import proportion_confint

from benchlake.jobs.imports import import_paths
from benchlake.site.build import build_site
from tests.support.bfcl_files import AVERAGED, scoring, write_data, write_results
from tests.support.built_site import configure, read_page

COUNTS = {
    "simple_python": (4, 4),
    "simple_java": (1, 2),
    "simple_javascript": (0, 2),
    "multiple": (3, 4),
    "parallel": (1, 4),
    "parallel_multiple": (2, 2),
    "irrelevance": (1, 5),
    "live_simple": (1, 2),
    "live_multiple": (8, 10),
    "live_parallel": (0, 1),
    "live_parallel_multiple": (1, 1),
    "live_irrelevance": (3, 5),
    "live_relevance": (1, 1),
}
AVERAGE = (1 + 0.75 + 0.25 + 1 + 0.2 + 0.5 + 0.8 + 0 + 1 + 1) / 10


def imported(workspace, folder, version="v4", **changed):
    write_data(folder / "data", {name: size for name, (_, size) in COUNTS.items()}, version)
    replies = {name: scoring(name, *counts) for name, counts in COUNTS.items()} | changed
    model = write_results(folder / "result" / "m", {k: v for k, v in replies.items() if v}, version)
    import_paths(workspace, [model])
    with workspace.warehouse() as warehouse:
        return warehouse.select("bfcl_scores").one(), warehouse.select("bfcl_categories").rows


@pytest.mark.parametrize(
    ("version", "non_live", "live", "irrelevance"),
    [
        ("v3", (0.5 + 0.75 + 0.25 + 1 + 0.2) / 5, 14 / 20, None),
        ("v4", (0.5 + 0.75 + 0.25 + 1) / 4, 10 / 14, 0.4),
    ],
)
def test_each_version_has_its_own_official_figures(workspace, tmp_path, version, non_live, live, irrelevance):
    score, categories = imported(workspace, tmp_path, version)
    figures = [score[name] for name in ("average", "simple", "non_live", "live", "irrelevance")]
    assert figures == pytest.approx([AVERAGE, 0.5, non_live, live, irrelevance])
    assert all(row["is_in_average"] == (row["scenario"] in AVERAGED) for row in categories)
    ten = [COUNTS[row["category"]] for row in categories if row["is_in_average"]]
    distances = [k / n - proportion_confint(k, n, method="wilson")[0] for k, n in ten]
    assert score["ci_low"] == pytest.approx(AVERAGE - math.hypot(*distances) / 10)


def test_a_category_that_was_not_run_stays_missing_and_is_never_a_zero(workspace, tmp_path):
    score, categories = imported(workspace, tmp_path, parallel=None)
    assert [(row["n"], row["rate"]) for row in categories if row["category"] == "parallel"] == [(0, None)]
    assert (score["average"], score["ci_low"], score["non_live"]) == (None, None, None)
    assert (score["live"], score["is_sample"]) == (pytest.approx(10 / 14), False)


def test_a_sampled_category_keeps_its_whole_weight_in_a_pooled_figure(workspace, tmp_path):
    score, _ = imported(workspace, tmp_path, live_multiple=scoring("live_multiple", 4, 5))
    assert (score["live"], score["is_sample"]) == (pytest.approx(10 / 14), True)


@pytest.mark.slow
def test_the_run_page_shows_categories_formulas_and_passes_on_a_failed_generation(workspace, tmp_path):
    failed = ["Error during inference: out of memory", *scoring("irrelevance", 0, 4)]
    imported(workspace, tmp_path, parallel=None, irrelevance=failed)
    page = read_page(build_site(configure(workspace, "[site]\nsql = false")).folder, "runs/m/")
    cells = {row[0]: row[1:] for row in reversed(page.rows) if len(row) == 5}
    assert (cells["irrelevance"][0], cells["irrelevance"][-1], cells["parallel"][0]) == (
        "1/5 (20.00%)",
        "1",
        "not run",
    )
    assert "1 pass rests on a failed or truncated generation" in page.text
    assert "Pooled by size: live_multiple, live_parallel, live_parallel_multiple, live_simple" in page.text
