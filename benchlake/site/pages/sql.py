"""The SQL page, with the database and the engine that it loads when a query is run."""

import json
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import duckdb

from benchlake import console
from benchlake.hashing import compact_json, sha256_text
from benchlake.site.browser import database_pieces, duckdb_wasm, sql_schema
from benchlake.site.browser.queries import read_query
from benchlake.site.page import Asset, Build, Page, Piece
from benchlake.site.publishing.file_cache import FileCache
from benchlake.warehouse.query.database import write_database
from benchlake.warehouse.query.relations import code_stamp
from benchlake.warehouse.query.warehouse import Warehouse

DATABASE = "benchlake.duckdb"
PIECES = "database"
LARGE_MEGABYTES = 100
MOST_PROMPT_TOKENS = 5_000_000
"""Past this the database leaves the rendered prompts out, and the page says so: hosts limit a site's size."""


def pages(build: Build) -> Iterator[Piece]:
    cache = FileCache(build.ctx.cache / "database")
    if not build.ctx.config.site.sql or not build.warehouse.catalogue.entries:
        cache.drop_unused()
        return
    with_prompts = (build.warehouse.query(read_query("prompt_tokens")).one()["n"] or 0) <= MOST_PROMPT_TOKENS
    database = _start_database(build, cache, with_prompts)
    yield Asset("assets", database)

    def describe(folder: Path) -> None:
        views = sql_schema.describe(database.result()[DATABASE])
        (folder / "schema.json").write_text(compact_json(views), "utf-8")

    schemas = FileCache(build.ctx.cache / "schema")
    (schema,) = schemas.files(code_stamp()[:16], describe)
    schemas.drop_unused()

    files = {"database": {"url": f"{PIECES}/{database_pieces.INDEX}"}}
    cdn = None
    try:
        for pin, path in duckdb_wasm.fetch_engine().items():
            files[pin.role] = {"url": f"duckdb/{pin.sha256[:8]}-{pin.name}"}
            yield Asset(f"assets/{files[pin.role]['url']}", path)
    except duckdb_wasm.EngineUnavailableError as reason:
        files |= {pin.role: {"url": pin.cdn_url, "integrity": pin.integrity} for pin in duckdb_wasm.PINS}
        cdn = duckdb_wasm.CDN
        console.note(
            f"The SQL page will load its pinned engine from a CDN ({cdn}), because {reason}. "
            "With npm, `build` serves the engine from the site itself."
        )
    context = {
        "files": compact_json(files),
        "cdn": cdn,
        "database": f"assets/{DATABASE}",
        "has_prompts": with_prompts,
        "schema": json.loads(schema.read_text(encoding="utf-8")),
        "examples": sql_schema.examples(build.warehouse),
    }
    yield Page("sql/", "SQL", "sql.md", context, nav=("SQL",), is_searchable=False)


def _start_database(build: Build, cache: FileCache, with_prompts: bool) -> Future[dict[str, Path]]:
    """Write the database on another core, through a warehouse of its own, while the pages are rendered."""
    fingerprint = build.warehouse.catalogue.fingerprint
    versions = f"{code_stamp()} {duckdb.__version__} {database_pieces.PIECE_BYTES}"
    key = sha256_text(f"{versions} {fingerprint} {build.ctx.config!r}")[:16]

    def write(warehouse: Warehouse, folder: Path) -> None:
        write_database(warehouse, folder / DATABASE, with_prompts=with_prompts)
        database_pieces.write_pieces(folder / DATABASE, folder)

    def publish(warehouse: Warehouse) -> dict[str, Path]:
        files = {file.name: file for file in cache.files(key, lambda folder: write(warehouse, folder))}
        path = files.pop(DATABASE)
        cache.drop_unused()
        if (megabytes := path.stat().st_size / 1e6) > LARGE_MEGABYTES:
            console.warn(
                f"The SQL page's database is {megabytes:,.0f} MB, which some hosts refuse. "
                "To leave the page out, set `sql = false` under [site] in benchlake.toml."
            )
        return {DATABASE: path} | {f"{PIECES}/{name}": file for name, file in files.items()}

    def publish_and_close(warehouse: Warehouse) -> dict[str, Path]:
        with warehouse:
            return publish(warehouse)

    own = build.ctx.warehouse()
    if own.catalogue.fingerprint != fingerprint:
        # A run has landed since the build began, and the database must hold what the pages show.
        own.connection.close()
        finished: Future[dict[str, Path]] = Future()
        finished.set_result(publish(build.warehouse))
        return finished
    executor = ThreadPoolExecutor(max_workers=1)
    started = executor.submit(publish_and_close, own)
    executor.shutdown(wait=False)
    return started
