"""Let quick tests reuse an emptied DuckDB. Starting and stopping one costs more than most tests' queries."""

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

    def close(self):
        self._session.close()
        if self._database:
            _idle.append(self._database.execute(_EMPTY))
            self._database = None


@pytest.fixture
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


@pytest.fixture(autouse=True)
def quick_databases(request):
    """A slow test that does not ask for reuse starts a new DuckDB with all threads, as users do."""
    if request.node.get_closest_marker("slow") is None:
        request.getfixturevalue("reused_databases")
