"""Whole processes, timed from outside."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

REPEATS = 7


class Measured(NamedTuple):
    seconds: float
    peak_mib: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, peak {self.peak_mib:,.0f} MiB"


def benchlake(workspace: Path, *arguments: object) -> list[object]:
    return [sys.executable, "-m", "benchlake", "-C", workspace, *arguments]


def measure(command: Sequence[object]) -> Measured:
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(errors.read().decode())
    peak_mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measured(seconds, peak_mib, usage.ru_utime + usage.ru_stime)


def side_by_side(first: Sequence[object], second: Sequence[object]) -> tuple[float, float]:
    """Median seconds of each, taken in turns after one warm-up of both."""
    rounds = [(measure(first).seconds, measure(second).seconds) for _ in range(REPEATS + 1)][1:]
    return statistics.median(pair[0] for pair in rounds), statistics.median(pair[1] for pair in rounds)
