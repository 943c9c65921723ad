"""Fixtures for the tests of served models."""

import pytest

from benchlake.runners.endpoint import client


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    """Short backoff, and no key from the developer's own environment."""
    monkeypatch.setattr(client, "FIRST_BACKOFF_S", 0.005)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def rows_of(cli, query):
    return cli("sql", query, "--format", "json").json
