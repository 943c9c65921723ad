"""Simulate `run --until-decided`: how often it names a false winner, and how soon it finds a real one.

    python -m benchmarks.early_stopping [--draws 1000] [--runs 20]

The draws use benchlake's SQL alone, and the runs go through `Workspace.run`. Exits 1 where false "better" is
above 5%, or a 15-point gap takes 15% of 3,000 cases or more (for single cases and families of up to 5).
"""

import argparse
import contextlib
import io
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchlake import Workspace
from benchlake.warehouse.context import Context
from tests.support.stopping_simulation import by_case, by_family, simulate, small_families_win

SHAPES = {
    "3,000 x 1": [1] * 3000,
    "600 x 5": [5] * 600,
    "sizes 1 to 5": [1, 2, 3, 4, 5] * 200,
    "300 x 10": [10] * 300,
    "50 + 2,950 x 1": [50] + [1] * 2950,
    "30 x 50 + 1,500 x 1": [50] * 30 + [1] * 1500,
    "500 + 500 x 5": [500] + [5] * 500,
}


def whole_runs(workspace: Workspace, runs: int, random: np.random.Generator) -> float:
    """The mean share of 3,000 cases that a function model is asked, at 57.5% against 42.5%."""
    workspace.add_suite("quiz", [{"input": str(n), "target": "yes"} for n in range(3000)], scorer="exact")
    asked = 0
    for seed in range(runs):
        base = workspace.run(lambda _: "yes" if random.random() < 0.425 else "no", "quiz")
        asked += workspace.run(
            lambda _: "yes" if random.random() < 0.575 else "no",
            "quiz",
            seed=seed,
            against=base,
            until_decided=True,
        ).n
    return asked / runs / 3000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=20)
    options, random, failed = parser.parse_args(), np.random.default_rng(0), False
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.redirect_stderr(io.StringIO()):
            share = whole_runs(Workspace.init(folder), options.runs, random)
        print(f"{options.runs} whole runs with a 15-point gap used {share:.1%} of the cases.")
        failed |= share >= 0.15
        with Context.open(Path(folder)).warehouse() as warehouse:
            for name, sizes in SHAPES.items():
                equal = {"by case": by_case(random, sizes, options.draws, 0.5, 0.5)}
                if max(sizes) > 1:
                    equal["by family"] = by_family(random, sizes, options.draws)
                if 1 in sizes and sizes.count(1) <= 1500:
                    equal["small families win"] = small_families_win(random, sizes, options.draws)
                false = {
                    how: simulate(warehouse, sizes, gains, random).better for how, gains in equal.items()
                }
                gap = simulate(warehouse, sizes, by_case(random, sizes, options.draws, 0.425, 0.575), random)
                rates = ", ".join(f"{rate:.1%} {how}" for how, rate in false.items())
                print(
                    f"{name}: false better {rates}. A 15-point gap is found {gap.better:.0%} of the time, "
                    f"with {gap.share_of_cases:.1%} of the cases.",
                    flush=True,
                )
                failed |= max(false.values()) > 0.05 or (max(sizes) <= 5 and gap.share_of_cases >= 0.15)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
