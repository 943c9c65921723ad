"""One build at a time in a workspace."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchlake import console


@contextmanager
def build_lock(stage: Path) -> Iterator[None]:
    """Wait for any other build. SQLite's lock works on every system, and ends with a killed process."""
    stage.mkdir(parents=True, exist_ok=True)
    has_waited = False
    with closing(_connect(stage / "lock")) as lock:
        while not _take(lock):
            if not has_waited:
                console.note("Waiting for another build of this workspace to finish.")
            has_waited = True
        yield


def _connect(path: Path) -> sqlite3.Connection:
    path.touch()
    return sqlite3.connect(path, timeout=0.5, isolation_level=None)


def _take(lock: sqlite3.Connection) -> bool:
    try:
        lock.executescript("pragma journal_mode = off; begin exclusive")
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise OSError(str(error)) from error
        return False
    return True
