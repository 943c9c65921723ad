"""Running one side in a process of its own, and what that cost."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchlake.hashing import Json, sha256_json

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parents[1] / ".tools"
RESULTS = TOOLS / "generation"
PEER = [TOOLS / "peers/bin/python", HERE / "peer.py"]
OURS = [sys.executable, HERE / "ours.py"]
BENCHLAKE = [sys.executable, "-m", "benchlake"]
# Neither side may wait for a network while it is timed, or compile its libraries again at every start.
_SETTINGS = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "PYTHONDONTWRITEBYTECODE": ""}


def cost(command: list[str | Path]) -> Json:
    """Seconds from a process's start to its exit, its CPU seconds, and its peak resident memory."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=sys.stderr, env=os.environ | _SETTINGS)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed.")
    peak_mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "cpu_seconds": usage.ru_utime + usage.ru_stime, "peak_mib": peak_mib}


def measure(command: list[str | Path], job: Json, *, reuse: bool = False) -> Json:
    """What a script reports of a job, with its cost."""
    key = sha256_json([Path(command[1]).name, command[2:], job])[:16]
    job_file, result_file = RESULTS / f"{key}.job.json", RESULTS / f"{key}.json"
    if not (reuse and result_file.exists()):
        job_file.write_text(json.dumps(job))
        spent = cost([*command, job_file, result_file])
        result_file.write_text(json.dumps(json.loads(result_file.read_text()) | spent))
    return json.loads(result_file.read_text())
