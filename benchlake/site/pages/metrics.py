"""The section of a run's page with its metrics beyond accuracy, its confusions and its labels."""

from collections.abc import Iterator

from benchlake.site.page import Build, Part
from benchlake.site.rendering import links
from benchlake.site.rendering.grouping import Groups


def pages(build: Build) -> Iterator[Part]:
    if not (run_ids := [row["run_id"] for row in build.view("runs_with_metrics")]):
        return
    select = build.warehouse.of_runs(run_ids).select
    confusions = Groups(select("confusions"), "run_name")
    labels = Groups(select("label_scores"), "run_name")
    for metrics in Groups(select("metrics", run_id=run_ids), "run_name").all():
        name = metrics.rows[0]["run_name"]
        context = {"metrics": metrics, "confusions": confusions[name], "labels": labels[name]}
        yield Part(links.run_path(name), "parts/metrics.md", context)
