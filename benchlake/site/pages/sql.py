"""The SQL page, with the database and the engine that it loads when a query is run."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchlake import console
from benchlake.hashing import compact_json, sha256_file, sha256_text
from benchlake.site import engine, sql_schema
from benchlake.site.file_cache import FileCache
from benchlake.site.page import Asset, Build, Page, Piece
from benchlake.site.queries import read_query
from benchlake.warehouse.database import write_database
from benchlake.warehouse.relations import code_stamp

DATABASE = "benchlake.duckdb"
MOST_PROMPT_TOKENS = 5_000_000
"""A reader downloads the whole database, so past this it leaves the rendered prompts out, and says so."""


def pages(build: Build) -> Iterator[Piece]:
    cache = FileCache(build.ctx.cache / "database")
    if not build.ctx.config.site.sql or not build.warehouse.catalogue.entries:
        cache.drop_unused()
        return
    inputs = (
        f"{code_stamp()} {duckdb.__version__} {build.warehouse.catalogue.fingerprint} {build.ctx.config!r}"
    )
    database, contents = cache.files(sha256_text(inputs)[:16], functools.partial(_publish, build))
    cache.drop_unused()
    yield Asset(f"assets/{DATABASE}", database)

    # The hash in the address keeps a browser from querying an earlier build's database.
    files = {"database": {"url": f"{DATABASE}?{sha256_file(database)[:16]}"}}
    try:
        for pin, path in engine.fetch_engine().items():
            files[pin.role] = {"url": f"duckdb/{pin.sha256[:8]}-{pin.name}"}
            yield Asset(f"assets/{files[pin.role]['url']}", path)
        cdn = None
    except engine.EngineUnavailableError as reason:
        files |= {pin.role: {"url": pin.cdn_url, "integrity": pin.integrity} for pin in engine.PINS}
        cdn = engine.CDN
        console.note(
            f"The SQL page will load its pinned engine from a CDN ({cdn}), because {reason}. "
            "With npm, `build` serves the engine from the site itself."
        )
    context = {
        "files": compact_json(files),
        "cdn": cdn,
        "database": f"assets/{DATABASE}",
        "megabytes": database.stat().st_size / 1e6,
        **json.loads(contents.read_text(encoding="utf-8")),
        "examples": sql_schema.examples(build.warehouse),
    }
    yield Page("sql/", "SQL", "sql.md", context, nav=("SQL",), is_searchable=False)


def _publish(build: Build, folder: Path) -> None:
    with_prompts = (build.warehouse.query(read_query("prompt_tokens")).one()["n"] or 0) <= MOST_PROMPT_TOKENS
    write_database(build.warehouse, folder / DATABASE, with_prompts=with_prompts)
    contents = {"has_prompts": with_prompts, "schema": sql_schema.describe(folder / DATABASE)}
    (folder / "contents.json").write_text(compact_json(contents), encoding="utf-8")
