"""Computed tables, kept as Parquet between commands.

Each file's name holds a key for its inputs and the file's own hash, so a stale or damaged file is never
read. Errors in writing the cache are ignored.
"""

import contextlib
import glob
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
                    pattern = glob.escape(str(path))
                    self._connection.read_parquet(pattern, hive_partitioning=False).create(table)
                    return True
        return False

    def save(self, table: str, key: str) -> None:
        with contextlib.suppress(OSError, duckdb.IOException), scratch_in(self._folder) as scratch:
            draft = scratch / "table.parquet"
            self._connection.table(table).write_parquet(str(draft))
            for outdated in self._folder.glob(f"{table}-*.parquet"):
                outdated.unlink(missing_ok=True)
            draft.replace(self._folder / f"{table}-{key[:24]}-{sha256_file(draft)[:24]}.parquet")
