"""How long `benchlake build` takes after one more run, as the runs double, and how large its pages get.

python benchmarks/site_rebuild.py --runs 50 100 200
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchlake.jobs.init import init_workspace
from benchlake.runners.host import describe_host
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import store_run
from benchlake.warehouse.evidence.suites import StoredSuite, store_suite

ACTIONS = ["send_message", "set_alarm", "play_music", "call", "navigate", "add_note", "set_timer", "search"]
WORDS = [
    "please",
    "remind",
    "tell",
    "ask",
    "about",
    "the",
    "meeting",
    "dinner",
    "train",
    "tomorrow",
    "tonight",
    "before",
    "after",
    "office",
    "home",
]


def make_suite(workspace: Context, name: str, n: int) -> tuple[StoredSuite, list[Case]]:
    chance = random.Random(name)
    cases = []
    for index in range(n):
        action, text = chance.choice(ACTIONS), " ".join(chance.choices(WORDS, k=8))
        target = {"action": action, "contact": f"Contact {chance.randrange(500)}", "text": text}
        request = f"{action.replace('_', ' ')} for {target['contact']}: {text}"
        tags = {"language": chance.choice(["en", "fr", "de"])}
        cases.append(
            Case(f"case-{index}", [{"role": "user", "content": request}], target, (), None, action, tags)
        )
    return store_suite(workspace, Suite(name, cases, SuiteFacts("json"))), cases


def make_run(workspace: Context, suite: StoredSuite, cases: list[Case], number: int, model: str) -> None:
    chance = random.Random(number)
    accuracy = chance.uniform(0.5, 0.95)

    def answer(case: Case) -> str:
        mistake = (
            {} if chance.random() < accuracy else {chance.choice(list(case.target)): chance.choice(WORDS)}
        )
        return json.dumps({**case.target, **mistake})

    outputs = [Output(case.id, answer(case), finish_reason="stop") for case in cases]
    store_run(workspace, suite, RunSpec(f"run-{number}", Provenance("predictions", model=model)), outputs)


def timed_build(root: Path) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "benchlake", "-C", root, "build"], check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, nargs="+", default=[50, 100, 200])
    parser.add_argument("--suites", type=int, default=4)
    parser.add_argument("--cases", type=int, default=1000, help="in each suite")
    parser.add_argument("--repeats", type=int, default=3, help="rebuilds at each size; the median is shown")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the workspace")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        workspace = init_workspace(options.keep or Path(scratch))
        suites = [make_suite(workspace, f"suite-{index}", options.cases) for index in range(options.suites)]
        with (workspace.root / "benchlake.toml").open("a", encoding="utf-8") as config:
            for index in range(options.suites):
                config.write(f'\n[[report]]\ntitle = "Report {index}"\n')
                config.write(f'baseline = "run-{index}"\ncandidate = "run-{index + options.suites}"\n')
        made = 0

        def grow_to(runs: int) -> None:
            nonlocal made
            while made < runs:
                make_run(workspace, *suites[made % len(suites)], made, f"model-{made // len(suites)}")
                made += 1

        print(f"{describe_host()}; {options.suites} suites of {options.cases:,} cases\n")
        print("| Runs | Rebuild after one more | Per run | Largest page | Database |")
        print("| ---: | ---: | ---: | ---: | ---: |")
        for runs in sorted(options.runs):
            grow_to(runs)
            timed_build(workspace.root)
            times = []
            for _ in range(options.repeats):
                grow_to(made + 1)
                times.append(timed_build(workspace.root))
            seconds, site = statistics.median(times), workspace.root / "site"
            page = max(file.stat().st_size for file in site.rglob("*.html"))
            database = next(site.rglob("*.duckdb")).stat().st_size
            figures = f"{seconds:.1f} s | {1000 * seconds / runs:.0f} ms | {page / 1e3:.0f} kB"
            print(f"| {runs} | {figures} | {database / 1e6:.1f} MB |", flush=True)


if __name__ == "__main__":
    main()
