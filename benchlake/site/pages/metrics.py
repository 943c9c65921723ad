"""The section of a run's page with its metrics beyond accuracy, its confusions and its labels."""

from collections.abc import Iterator

from benchlake.site.page import Build, Part
from benchlake.site.rendering import links
from benchlake.site.rendering.grouping import Groups
from benchlake.warehouse.evidence.suites import StoredSuite


def pages(build: Build) -> Iterator[Part]:
    if not (run_ids := [row["run_id"] for row in build.view("runs_with_metrics")]):
        return
    select = build.warehouse.of_runs(run_ids).select
    confusions = Groups(select("confusions"), "run_name")
    labels = Groups(select("label_scores"), "run_name")
    for metrics in Groups(select("metrics", run_id=run_ids), "run_name").all():
        name = metrics.rows[0]["run_name"]
        context: dict[str, object] = {
            "metrics": metrics,
            "confusions": confusions[name],
            "labels": labels[name],
        }
        yield Part(links.run_path(name), "parts/metrics.md", context)
    for suite in map(StoredSuite, build.warehouse.catalogue.of_kind("suite")):
        own = [run["run_id"] for run in build.runs.values() if run["suite_id"] == suite.id]
        if own and suite.entry.is_usable and (headline := suite.facts.headline_metric):
            context = {"headline": headline, "metrics": select("metrics", run_id=own, metric=headline)}
            yield Part(links.suite_path(suite.name), "parts/suite_metrics.md", context)
