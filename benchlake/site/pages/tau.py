"""The tau-bench section of a run's page."""

from collections import defaultdict
from collections.abc import Iterator

from benchlake.site import charts, links
from benchlake.site.page import Build, Part
from benchlake.warehouse.result import Row, sql_literal


def pages(build: Build) -> Iterator[Part]:
    if not any(suite["source"] == "tau-bench" for suite in build.warehouse.select("suites")):
        return
    runs = build.warehouse.select("tau_runs")
    passes: dict[str, list[Row]] = defaultdict(list)
    every_pass = build.warehouse.select("pass_k")
    for row in every_pass:
        passes[row["run_id"]].append(row)
    for run in runs:
        own = passes[run["run_id"]]
        bars = [charts.Bar(f"pass^{row['k']}", row["pass_k"]) for row in own]
        if own and run["do_nothing_rate"] is not None:
            bars.append(charts.Bar("Doing nothing", run["do_nothing_rate"], series=1))
        only = f" where run_name = {sql_literal(run['run_name'])}"
        context = {
            "run": run,
            "passes": own,
            "chart": charts.bars("pass^k against an agent that does nothing", bars, "percent")
            if bars
            else None,
            "queries": [runs.sql + only, every_pass.sql + only],
        }
        yield Part(links.run_path(run["run_name"]), "parts/tau.md", context)
