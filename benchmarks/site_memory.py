"""The peak memory of `benchlake build` for a run of long outputs. Exits 1 if it is over the limit.

python benchmarks/site_memory.py --outputs 200 2000
"""

import argparse
import random
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scale.timing import benchlake, measure
from site_rebuild import make_suite

from benchlake.jobs.init import init_workspace
from benchlake.runners.host import describe_host
from benchlake.scoring.verdict import Output
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import store_run

OUTPUT_BYTES = 100_000
LIMIT_MB = 600


def make_workspace(root: Path, n: int) -> None:
    """Outputs of random words, which compress a little worse than a model's reasoning does."""
    chance, workspace = random.Random(0), init_workspace(root)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]
    suite, cases = make_suite(workspace, "long", n)
    texts = (" ".join(chance.choices(words, k=OUTPUT_BYTES // 6))[:OUTPUT_BYTES] for _ in cases)
    outputs = [Output(case.id, text, finish_reason="stop") for case, text in zip(cases, texts, strict=True)]
    store_run(workspace, suite, RunSpec("thinker", Provenance("predictions", model="thinker")), outputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--outputs", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--keep", type=Path, help="a folder for the workspaces, which a later call reuses")
    options = parser.parse_args()
    print(f"{describe_host()}\n\n| Outputs of 100 kB | First build | Peak memory |\n| ---: | ---: | ---: |")
    peaks = []
    with tempfile.TemporaryDirectory() as scratch:
        for n in options.outputs:
            root = (options.keep or Path(scratch)) / str(n)
            if not root.exists():
                # In another process, because a child's peak memory starts from its parent's.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(make_workspace, root, n).result()
            shutil.rmtree(root / ".benchlake", ignore_errors=True)
            built = measure(benchlake(root, "build"))
            peaks.append(built.peak_mib * 2**20 / 1e6)
            print(f"| {n:,} | {built.seconds:.1f} s | {peaks[-1]:,.0f} MB |", flush=True)
    if max(peaks) > LIMIT_MB:
        sys.exit(f"The peak is over the limit of {LIMIT_MB} MB.")


if __name__ == "__main__":
    main()
