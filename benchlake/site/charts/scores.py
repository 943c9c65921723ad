"""Charts of runs that several pages draw."""

from collections.abc import Iterable, Sequence

from benchlake.site import charts
from benchlake.site.page import Build
from benchlake.site.rendering import links
from benchlake.warehouse.query.result import Row

MOST_FAILURE_CLASSES = 12


def estimate(score: Row, series: int = 0) -> charts.Estimate:
    """A row of `run_scores` or `rankings`, leading to its run's page."""
    name = score["run_name"]
    low, high = score["ci_low"], score["ci_high"]
    return charts.Estimate(name, score["rate"], low, high, None, links.run_url(name), series, score["marks"])


def score_chart(title: str, scores: Iterable[Row]) -> charts.Chart:
    return charts.intervals(title, [estimate(score) for score in scores])


def failure_chart(build: Build, failures: Iterable[Row], run_names: Sequence[str]) -> charts.Chart | None:
    """The commonest failure classes of one run, or of two side by side."""
    rows = sorted(failures, key=lambda row: (-row["n"], row["failure"]))
    classes = list(dict.fromkeys(row["failure"] for row in rows))
    counts = {(row["failure"], row["run_name"]): row["n"] for row in rows}
    bars = []
    for failure in classes[:MOST_FAILURE_CLASSES]:
        for series, name in enumerate(run_names):
            count = counts.get((failure, name), 0)
            href = build.cases_url(build.runs[name]["run_id"], failure=failure) if count else None
            bars.append(charts.Bar(failure, count, f"{count:,}", href, series))
    title = "Outputs by failure class" + (", commonest only" if len(classes) > MOST_FAILURE_CLASSES else "")
    legend = [build.marked(name) for name in run_names] if len(run_names) > 1 else []
    return charts.bars(title, bars, legend=legend) if bars else None
