"""Let tests reuse an emptied DuckDB, since starting and stopping one costs more than most of their queries.

Fixtures wider than one test, and commands in a process of their own, still start a new one with all threads.
"""

import duckdb
import pytest

_EMPTY = (
    "attach ':memory:' as spare; use spare; detach memory; "
    "attach ':memory:' as memory; use memory; detach spare"
)
_idle = []


class _Connection:
    """A new session of `database`, with its own variables and settings."""

    def __init__(self, database):
        self._database, self._session = database, database.cursor()

    def __getattr__(self, name):
        return getattr(self._session, name)

    def register_filesystem(self, filesystem):
        """A file system stays registered, so this database is not reused."""
        self._database = None
        self._session.register_filesystem(filesystem)

    def close(self):
        self._session.close()
        if self._database:
            _idle.append(self._database.execute(_EMPTY))
            self._database = None


@pytest.fixture(autouse=True)
def reused_databases(monkeypatch):
    connect = duckdb.connect

    def connect_again(*path, **options):
        if path or "config" not in options:
            return connect(*path, **options)
        database = _idle.pop() if _idle else connect(**options)
        for name, value in {**options["config"], "threads": 1}.items():
            database.execute(f"set global {name} = ?", [value])
        return _Connection(database)

    monkeypatch.setattr(duckdb, "connect", connect_again)
