"""Computed tables, kept as Parquet between commands.

A file's name holds the key of what it was computed from and its own hash, so a stale or damaged one is
never read. A cache that cannot be written only costs time.
"""

import contextlib
from pathlib import Path

import duckdb

from benchlake.atomic import scratch_in
from benchlake.hashing import sha256_file


class TableCache:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self._connection = connection
        self._folder = folder

    def load(self, table: str, key: str) -> bool:
        """Create the table from its cached copy, if there is an undamaged one."""
        for path in self._folder.glob(f"{table}-{key[:24]}-*.parquet"):
            with contextlib.suppress(OSError, duckdb.IOException):
                if path.stem.endswith(sha256_file(path)[:24]):
                    self._connection.read_parquet(escape_glob(str(path)), hive_partitioning=False).create(
                        table
                    )
                    return True
        return False

    def save(self, table: str, key: str) -> None:
        with contextlib.suppress(OSError, duckdb.IOException), scratch_in(self._folder) as scratch:
            draft = scratch / "table.parquet"
            self._connection.table(table).write_parquet(str(draft))
            for outdated in self._folder.glob(f"{table}-*.parquet"):
                outdated.unlink(missing_ok=True)
            draft.replace(self._folder / f"{table}-{key[:24]}-{sha256_file(draft)[:24]}.parquet")


def escape_glob(path: str) -> str:
    """DuckDB reads every path as a pattern, and a workspace's folder may hold `[`, `*` or `?`."""
    return path.replace("[", "[[]").replace("*", "[*]").replace("?", "[?]")
