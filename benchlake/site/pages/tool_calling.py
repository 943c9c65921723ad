"""The section of a run's page for BFCL's categories and figures, or for the unhappy-path classes."""

from collections.abc import Iterator

from benchlake.site.page import Build, Part
from benchlake.site.rendering import links
from benchlake.site.rendering.grouping import Groups


def pages(build: Build) -> Iterator[Part]:
    select = build.warehouse.select
    if runs := Groups(select("bfcl_categories"), "run_name").all():
        figures, scores = (Groups(select(view), "run_name") for view in ("bfcl_figures", "bfcl_scores"))
        for categories in runs:
            name = categories.rows[0]["run_name"]
            # A run of imported multi-turn verdicts has categories, and no row of scores.
            context = {
                "categories": categories,
                "figures": figures[name],
                "score": next(iter(scores[name]), None),
            }
            yield Part(links.run_path(name), "parts/bfcl.md", context)
    for rows in Groups(select("unhappy_scores"), "run_name").all():
        score = rows.one()
        yield Part(links.run_path(score["run_name"]), "parts/unhappy.md", {"rows": rows, "score": score})
