"""Time the import and scoring of one BFCL run beside the makers' checker, each as a whole process.

    .ci/install-bfcl
    python benchmarks/bfcl_import.py RESULT_FOLDER

RESULT_FOLDER holds a complete v4 single-turn run, and is named as the makers name it, such as
Qwen_Qwen3-4B-Instruct-2507. Their checker passes replies to `eval`, so give it only results that you trust.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchlake.runners.host import describe_host

CHECKER = Path(__file__).resolve().parents[1] / ".tools" / "bfcl" / "bin" / "python"
# The function behind `bfcl evaluate`. Calling it directly spares the peer its command line's imports.
EVALUATE = (
    "import sys; from bfcl_eval.eval_checker.eval_runner import main; "
    "main([sys.argv[1]], ['single_turn'], None, None)"
)


def timed(*command: object, **environment: str) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(
        [str(part) for part in command], env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started, done.stdout


def benchlake(*arguments: object) -> tuple[float, str]:
    return timed(sys.executable, "-m", "benchlake", *arguments)


def ours(results: Path, scratch: Path) -> tuple[float, int]:
    """Both sides start with the questions on disk: theirs in the package, ours in the lake."""
    benchlake("init", scratch)
    benchlake("-C", scratch, "suite", "add", "bfcl", "bfcl")
    seconds, printed = benchlake("-C", scratch, "import", results, "--format", "json")
    return seconds, json.loads(printed)[0]["n_correct"]


def theirs(results: Path, scratch: Path) -> tuple[float, int]:
    shutil.copytree(results, scratch / "result" / results.name)
    model = results.name.replace("_", "/", 1)
    seconds, _ = timed(CHECKER, "-c", EVALUATE, model, BFCL_PROJECT_ROOT=str(scratch), HF_HUB_OFFLINE="1")
    heads = [file.read_text().partition("\n")[0] for file in scratch.glob("score/**/*_score.json")]
    return seconds, sum(json.loads(head)["correct_count"] for head in heads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    sides = {"benchlake": ours, "bfcl-eval": theirs}
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    counts = set()
    for _ in range(arguments.repeats):
        for name, side in sides.items():
            with tempfile.TemporaryDirectory() as scratch:
                taken, correct = side(arguments.results.resolve(), Path(scratch))
            seconds[name].append(taken)
            counts.add(correct)
    if len(counts) != 1:
        sys.exit(f"The two sides count different numbers of correct cases: {sorted(counts)}")
    print(f"{describe_host()}\nBoth find {counts.pop():,} correct.")
    for name, times in seconds.items():
        print(f"{name}: median {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})")
    print(f"ratio: {statistics.median(seconds['bfcl-eval']) / statistics.median(seconds['benchlake']):.1f}x")


if __name__ == "__main__":
    main()
