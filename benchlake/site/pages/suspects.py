"""For each suite, a page of its likely label errors, duplicates and leaks, and a pointer to it."""

import json
from collections.abc import Iterator

from benchlake.formatting import excerpt
from benchlake.site.page import Build, Page, Part, Piece
from benchlake.site.rendering import links
from benchlake.site.rendering.grouping import Groups
from benchlake.warehouse.query.result import Row

ROWS_SHOWN = 200


def pages(build: Build) -> Iterator[Piece]:
    for found in Groups(build.warehouse.select("suspect_cases"), "suite").all():
        name, suite_id = found.rows[0]["suite"], found.rows[0]["suite_id"]
        if suite_id in build.sealed_ids:
            continue
        kinds = {group.rows[0]["kind"]: group for group in Groups(found, "kind").all()}
        path = f"{links.suite_path(name)}suspects/"
        context = {
            "suite": name,
            "path": path,
            "kinds": kinds,
            "shown": {
                kind: [_readable(row) for row in rows.rows[:ROWS_SHOWN]] for kind, rows in kinds.items()
            },
        }
        yield Part(links.suite_path(name), "parts/suspects.md", context)
        yield Page(path, f"Cases to check in {name}", "suspects.md", context, is_searchable=False)


def _readable(row: Row) -> Row:
    turns = json.loads(row["messages"] or "[]")
    return {
        **row,
        "request": excerpt(turns[-1].get("content"), 200) if turns else None,
        "gold": row["target"] and excerpt(json.loads(row["target"])),
        "answer": row["answer"] and excerpt(row["answer"]),
    }
