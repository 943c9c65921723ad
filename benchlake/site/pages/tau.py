"""The tau-bench section of a run's page."""

from collections.abc import Iterator

from benchlake.site import charts
from benchlake.site.page import Build, Part
from benchlake.site.rendering import links
from benchlake.site.rendering.grouping import Groups
from benchlake.warehouse.query.result import Result, Row


def pages(build: Build) -> Iterator[Part]:
    if not build.warehouse.select("suites", source="tau-bench"):
        return
    passes = Groups(build.warehouse.select("pass_k"), "run_name")
    for result in Groups(build.warehouse.select("tau_runs"), "run_name").all():
        run = result.one()
        own = passes[run["run_name"]]
        context = {"run": run, "sql": result.sql, "passes": own, "chart": _chart(run, own) if own else None}
        context["is_imported"] = build.runs[run["run_name"]]["runner"] == "tau"
        yield Part(links.run_path(run["run_name"]), "parts/tau.md", context)


def _chart(run: Row, passes: Result) -> charts.Chart:
    bars = [charts.Bar(f"pass^{row['k']}", row["pass_k"]) for row in passes]
    if run["do_nothing_rate"] is not None:
        bars.append(charts.Bar("Doing nothing", run["do_nothing_rate"], series=1))
    return charts.bars("pass^k", bars, "percent")
