"""The section of a judged run's page that checks the judge against labels."""

from collections.abc import Iterator

from benchlake.site.page import Build, Part
from benchlake.site.rendering import links
from benchlake.site.rendering.grouping import Groups
from benchlake.warehouse.query.result import Result


def pages(build: Build) -> Iterator[Part]:
    for checks in Groups(checks_of(build), "run_name").all():
        yield Part(links.run_path(checks.one()["run_name"]), "parts/judge.md", {"checks": checks})


def checks_of(build: Build, **equal: object) -> Result:
    """Rows of `judge_checks`, from the files of judged runs alone."""
    judged = sorted(build.judged_ids)
    return build.warehouse.of_runs(judged).select("judge_checks", **equal) if judged else Result((), [])
