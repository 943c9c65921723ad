"""How often the intervals of F1 cover the truth, on samples with the labels of a CSV file's last column.

    python -m benchmarks.f1_coverage banking77/test.csv

Exits 1 if a coverage is outside 93 to 97%.
"""

import csv
import sys
import tempfile
from pathlib import Path

from benchlake.jobs.init import init_workspace
from tests.support.f1_simulation import simulate

DRAWS = 1000


def main(path: str) -> int:
    with Path(path).open(newline="", encoding="utf-8") as file:
        golds = [row[-1] for row in csv.reader(file)][1:]
    coverages = []
    with tempfile.TemporaryDirectory() as folder, init_workspace(Path(folder)).warehouse() as warehouse:
        for n in (len(golds) // 10, len(golds)):
            for metric in ("macro_f1", "weighted_f1"):
                found = simulate(warehouse, golds, n, DRAWS, metric)
                print(
                    f"{metric}, {n:,} cases:", ", ".join(f"{key} {rate:.1%}" for key, rate in found.items())
                )
                coverages += [found["coverage"], found["difference_coverage"]]
    return int(not all(0.93 <= coverage <= 0.97 for coverage in coverages))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
