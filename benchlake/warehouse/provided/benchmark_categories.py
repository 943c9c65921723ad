"""One row per benchmark, category that its figure averages, and name that suites give that category."""

from collections.abc import Iterator

from benchlake.benchmarks import all_benchmarks
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

COLUMNS = {**dict.fromkeys(("benchmark", "category", "name", "kind"), "VARCHAR"), "share": "DOUBLE"}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for key, benchmark in all_benchmarks().items():
        kind = "domain" if benchmark.player else "scenario" if benchmark.categories else "suite"
        categories = benchmark.categories or [key]
        for name in (*categories, *benchmark.aliases):
            values = (key, benchmark.aliases.get(name, name), name, kind, 1 / len(categories))
            yield dict(zip(COLUMNS, values, strict=True))
