"""The CPU time of the leaderboard at 2,000 runs, beside that of another checkout such as the last release.

    python -m benchmarks.scale.against_release SCRATCH_FOLDER CHECKOUT

Exits 1 where this checkout is the slower, with an empty cache or with a full one.
"""

import argparse
import shutil
import statistics
import sys
from pathlib import Path

from benchlake.warehouse.context import Context
from benchmarks.scale import data
from benchmarks.scale.timing import benchlake, measure


def cpu_seconds(checkout: Path, lake: Path) -> tuple[float, float]:
    """With an empty cache, then the median of three with a full one."""
    command = ["env", "PYTHONSAFEPATH=1", f"PYTHONPATH={checkout}", *benchlake(lake, "leaderboard")]
    shutil.rmtree(Context.open(lake).cache, ignore_errors=True)
    cold, *warm = (measure(command).cpu_seconds for _ in range(4))
    return cold, statistics.median(warm)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("checkout", type=Path)
    arguments = parser.parse_args()
    lake = data.lake(arguments.scratch.resolve(), 2000)
    ours, theirs = (
        cpu_seconds(root.resolve(), lake) for root in (Path(__file__).parents[2], arguments.checkout)
    )
    for cache, own, other in zip(("empty", "full"), ours, theirs, strict=True):
        print(f"Cache {cache}: {own:.2f} s against {other:.2f} s, a ratio of {own / other:.2f}")
    sys.exit(any(own > other for own, other in zip(ours, theirs, strict=True)))


if __name__ == "__main__":
    main()
