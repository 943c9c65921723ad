"""Generation time and peak memory of benchlake, beside lm-eval's `hf` backend and the matrix-product floor.

Run `.ci/install-peers` first, and leave the machine otherwise idle. docs/performance/generation.md has the
method. Exits 1 where a workload misses its required speed-up, memory or agreement.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from workloads import WORKLOADS

from benchlake.console import note
from benchlake.hashing import Json, sha256_json
from benchlake.runners.host import describe_host

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parents[1] / ".tools"
RESULTS = TOOLS / "generation"
PEER = [TOOLS / "peers/bin/python", HERE / "peer.py"]
OURS = [sys.executable, HERE / "ours.py"]
TIE = 1e-4
CLOSE = 1.2


def measure(command: list[str | Path], job: Json, *, reuse: bool = False) -> Json:
    """Run one side in a process of its own, so that its peak memory is its own."""
    key = sha256_json([list(map(str, command)), job])[:16]
    job_file, result_file = RESULTS / f"{key}.job.json", RESULTS / f"{key}.json"
    if not (reuse and result_file.exists()):
        job_file.write_text(json.dumps(job))
        if subprocess.run([*command, job_file, result_file], stdout=sys.stderr, check=False).returncode:
            sys.exit(f"{command[1]} failed.")
    return json.loads(result_file.read_text())


def median_run(results: Sequence[Json]) -> Json:
    return sorted(results, key=lambda result: result["seconds"])[len(results) // 2]


def train_adapter(model: str) -> str:
    workspace = RESULTS / f"workspace-{sha256_json(model)[:8]}"
    adapter, benchlake = workspace / "adapter", [sys.executable, "-m", "benchlake"]
    if not adapter.exists():
        for words in (
            ["init", workspace],
            ["-C", workspace, "suite", "add", "payments", "payments"],
            ["-C", workspace, "train", model, "--suite", "payments", "--steps", "40", "--out", adapter],
        ):
            subprocess.run([*benchlake, *words], check=True, stdout=sys.stderr)
    return str(adapter)


def best_batch_size(name: str, job: Json, *, reuse: bool) -> int:
    """lm-eval's fastest batch size.

    The search times one batch of similar prompts, which hides the padding that larger batches need over a
    whole workload. So the sizes that come close there are timed on every case.
    """
    timings = measure(PEER, job, reuse=reuse)["seconds_per_case"]
    note(f"{name}: lm-eval's seconds a case, by batch size: {timings}")
    sizes = [int(size) for size, seconds in timings.items() if seconds <= CLOSE * min(timings.values())]
    if len(sizes) == 1:
        return sizes[0]
    totals = {size: measure(PEER, job | {"batch_size": size}, reuse=reuse)["seconds"] for size in sizes}
    note(f"{name}: lm-eval's seconds for all cases, by batch size: {totals}")
    return min(totals, key=totals.__getitem__)


def compare(name: str, options: argparse.Namespace) -> bool:
    workload = WORKLOADS[name]
    adapter = (options.adapter or train_adapter(options.model)) if name == "tuned-adapter" else None
    job = {"model": options.model, "adapter": adapter, "workload": name, "cases": options.cases}
    job |= {"max_new_tokens": workload.max_new_tokens, "device": options.device}
    peer_job = job | measure([*OURS, "render"], job) | {"batch_size": None, "peak_mib": None}
    size = options.batch_size or best_batch_size(name, peer_job, reuse=options.reuse_peer)
    rounds = [
        (
            measure(PEER, peer_job | {"batch_size": size}, reuse=options.reuse_peer),
            measure([*OURS, "generate"], job),
        )
        for _ in range(options.repeats)
    ]
    note(f"{name}: seconds by round: {[[round(side['seconds'], 1) for side in pair] for pair in rounds]}")
    peer, ours = (median_run(side) for side in zip(*rounds, strict=True))
    differing = [index for index, text in enumerate(ours["texts"]) if text != peer["texts"][index]]
    checked = measure([*OURS, "check"], job | ours | {"differing": differing})

    speed_up, gaps, lengths = peer["seconds"] / ours["seconds"], checked["logit_gaps"], ours["prompt_lengths"]
    print(
        f"{name}, on {peer_job['device']} with the {ours['engine']} engine: "
        f"{options.cases} prompts of {lengths[0]} to {lengths[-1]} tokens "
        f"({ours['shared_tokens']} shared), {ours['generated_tokens']:,} tokens generated\n"
        f"  lm-eval    {peer['seconds']:6.1f} s  {peer['peak_mib']:5.0f} MiB  batch size {size}\n"
        f"  benchlake  {ours['seconds']:6.1f} s  {ours['peak_mib']:5.0f} MiB  "
        f"{speed_up:.2f}x faster (must {workload.must}x, aim {workload.aim}x)\n"
        f"  floor      {checked['floor_seconds']:6.1f} s  "
        f"benchlake takes {ours['seconds'] / checked['floor_seconds']:.2f}x that\n"
        f"  {options.cases - len(gaps)} outputs equal plain greedy decoding; logit gaps of the rest: {gaps}",
        flush=True,
    )
    agrees = len(gaps) <= options.cases / 100 and all(gap <= TIE for gap in gaps.values())
    return bool(speed_up >= workload.must and ours["peak_mib"] <= peer["peak_mib"] and agrees)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", action="append", choices=WORKLOADS, help="By default all.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--device", default="auto", help="cpu, cuda or mps. By default the best there is.")
    parser.add_argument("--cases", type=int, default=128)
    parser.add_argument("--repeats", type=int, default=1, help="Rounds, of which each side's median counts.")
    parser.add_argument("--adapter", help="A payments adapter. By default one is trained.")
    parser.add_argument("--batch-size", type=int, help="lm-eval's. By default its best is searched for.")
    parser.add_argument("--reuse-peer", action="store_true", help="Keep lm-eval's last timings, for tuning.")
    options = parser.parse_args()
    if not Path(PEER[0]).exists():
        sys.exit("lm-eval is not installed. Run .ci/install-peers first.")
    RESULTS.mkdir(parents=True, exist_ok=True)
    print(describe_host(), flush=True)
    passed = [compare(name, options) for name in options.workload or WORKLOADS]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
