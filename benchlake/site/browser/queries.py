"""The queries in `sql/`: they shape data for the site's scripts, and are no part of the warehouse."""

from pathlib import Path

QUERIES = Path(__file__).parent / "sql"


def read_query(name: str) -> str:
    return (QUERIES / f"{name}.sql").read_text(encoding="utf-8")
