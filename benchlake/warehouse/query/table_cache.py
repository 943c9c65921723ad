"""Computed tables, kept as Parquet between commands.

A file's name holds the key of what it was computed from and its own hash, so a stale or damaged one is
never read. A cache that cannot be written only costs time.
"""

import contextlib
import secrets
from pathlib import Path

import duckdb

from benchlake.hashing import sha256_file


class TableCache:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self._connection = connection
        self._folder = folder

    def load(self, table: str, key: str) -> bool:
        """Create the table from its cached copy, if there is a sound one."""
        for path in self._folder.glob(f"{table}-{key[:24]}-*.parquet"):
            with contextlib.suppress(OSError, duckdb.IOException):
                if path.stem.endswith(sha256_file(path)[:24]):
                    self._connection.read_parquet(escape_glob(str(path)), hive_partitioning=False).create(
                        table
                    )
                    return True
        return False

    def save(self, table: str, key: str) -> None:
        partial = self._folder / f".{secrets.token_hex(8)}.partial"
        with contextlib.suppress(OSError, duckdb.IOException):
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                self._connection.table(table).write_parquet(str(partial))
                outdated = list(self._folder.glob(f"{table}-*.parquet"))
                saved = partial.replace(
                    self._folder / f"{table}-{key[:24]}-{sha256_file(partial)[:24]}.parquet"
                )
                for path in outdated:
                    if path != saved:
                        path.unlink(missing_ok=True)
            finally:
                partial.unlink(missing_ok=True)


def escape_glob(path: str) -> str:
    """DuckDB reads every path as a pattern, and a workspace's folder may hold `[`, `*` or `?`."""
    return path.replace("[", "[[]").replace("*", "[*]").replace("?", "[?]")
