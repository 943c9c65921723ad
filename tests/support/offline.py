"""Keeps quick tests away from npm and from the user's own cache."""

import pytest

from benchlake.site.browser import duckdb_wasm


@pytest.fixture(autouse=True)
def no_npm(request, monkeypatch):
    """Unless a test is marked slow, a build publishes its database but none of the engine's files."""
    if request.node.get_closest_marker("slow") is None:
        monkeypatch.setattr(duckdb_wasm, "fetch_engine", dict)
