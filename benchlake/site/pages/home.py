"""The home page. Other modules add their answers to it as parts."""

from collections.abc import Iterator

from benchlake.site.page import Build, Page, Piece


def pages(build: Build) -> Iterator[Piece]:
    context = {
        "runs": list(build.runs.values()),
        "unfinished": [run for run in build.runs.values() if run["status"] != "finished"],
        "other_problems": [
            entry
            for entry in build.warehouse.catalogue.entries
            if entry.problem and entry.kind != "run" and not entry.is_removed
        ],
    }
    yield Page("", "Results", "home.md", context)
