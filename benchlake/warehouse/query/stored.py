"""The `stored_*` views: each reads only the Parquet files listed in valid records that were not removed."""

import glob
from pathlib import Path
from typing import NamedTuple

import duckdb

from benchlake.warehouse.store.catalogue import Catalogue, Entry
from benchlake.warehouse.store.lake import Lake
from benchlake.warehouse.store.tables import OUTPUTS, TABLES, Table


class Scope(NamedTuple):
    """The files that a query scans."""

    run_ids: frozenset[str] | None = None
    """None means every run."""
    outputs_file: Path | None = None
    """A file to read in place of those runs' outputs."""


class StoredViews:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, lake: Lake, catalogue: Catalogue, *, private: bool
    ) -> None:
        self._scope = Scope()
        self._connection = connection
        self._lake = lake
        self._entries = [entry for entry in catalogue.entries if entry.is_usable]
        self._private = private
        self._paths: dict[str, list[str]] = {}
        storages = [lake.public, lake.private] if private else [lake.public]
        if filesystem := next((storage.filesystem for storage in storages if storage.filesystem), None):
            connection.register_filesystem(filesystem)

    def limit_to(self, scope: Scope) -> None:
        if scope != self._scope:
            self._scope = scope
            for view in self._paths:
                self.define(view, scope)

    def define(self, view: str, scope: Scope) -> None:
        self.limit_to(scope)
        table = next(table for table in TABLES if view == f"stored_{table.name}")
        paths = [path for entry in self._in_scope() if (path := self._path(entry, table))]
        if table is OUTPUTS and scope.outputs_file:
            paths = [glob.escape(str(scope.outputs_file))]
        if paths == self._paths.get(view):
            return
        self._paths[view] = paths
        if paths:
            self._connection.execute(f"set variable {view} = string_split(?, chr(0))", ["\0".join(paths)])
            # A declared schema matches columns by name, and gives NULL for one that an older file lacks.
            schema = ", ".join(
                f"'{name}': {{name: '{name}', type: '{kind}', default_value: null}}"
                for name, kind in table.columns.items()
            )
            options = f"hive_partitioning = 0, schema = map {{{schema}}}"
            source = f"* from read_parquet(getvariable('{view}'), {options})"
        else:
            source = f"{', '.join(f'null::{kind} as {name}' for name, kind in table.columns.items())} limit 0"
        self._connection.execute(f"create or replace view {view} with (defer_binding) as select {source}")

    def _in_scope(self) -> list[Entry]:
        if (run_ids := self._scope.run_ids) is None:
            return self._entries
        runs = [entry for entry in self._entries if entry.id in run_ids]
        wanted = run_ids | {run.facts.get("suite_id") for run in runs}
        return [entry for entry in self._entries if entry.id in wanted or entry.kind not in ("run", "suite")]

    def _path(self, entry: Entry, table: Table) -> str | None:
        file = entry.file(table.name)
        if self._private and (whole := entry.file(table.name, private=True)) and self._lake.holds(whole):
            self._lake.read(whole)
            file = whole
        # DuckDB reads every path as a glob pattern.
        return glob.escape(self._lake.storage_of(file).url(file.path)) if file else None
