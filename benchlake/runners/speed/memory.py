"""Sample the resident and GPU memory of a process and its children while requests run."""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Self

import psutil

MIB = 2**20
_RSS_INTERVAL_S = 0.025
# Listing children reads every process, and nvidia-smi is a program to start. Both could slow the server.
_SLOW_INTERVAL_S = 0.5


class Peaks(NamedTuple):
    rss_mib: float | None = None
    gpu_mib: float | None = None


class MemoryWatch:
    """Samples from entry to exit. With no process to watch, every peak is None."""

    def __init__(self, pid: int | None) -> None:
        self._root = None if pid is None else psutil.Process(pid)
        self._nvidia_smi = shutil.which("nvidia-smi")
        self._family: list[psutil.Process] = []
        self._cpu_seconds: dict[int, float] = {}
        self._rss_peak: float | None = None
        self._gpu_peak: float | None = None
        self._lock = threading.Lock()
        self._is_over = threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=job, daemon=True)
            for job in ((self._sample_rss, _RSS_INTERVAL_S), (self._survey, _SLOW_INTERVAL_S))
        ]

    def __enter__(self) -> Self:
        self._survey()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._is_over.set()
        for thread in self._threads:
            thread.join()

    def take_peaks(self) -> Peaks:
        """The peaks since the last call."""
        self._survey()
        self._sample_rss()
        with self._lock:
            peaks = Peaks(self._rss_peak, self._gpu_peak)
            self._rss_peak = self._gpu_peak = None
        return peaks

    def cpu_seconds(self) -> float:
        """The processor time that the watched processes and this one have used."""
        for process in (*self._family, psutil.Process()):
            with suppress(psutil.Error):
                times = process.cpu_times()
                self._cpu_seconds[process.pid] = times.user + times.system
        return sum(self._cpu_seconds.values())

    def _repeat(self, sample: Callable[[], None], interval_s: float) -> None:
        while not self._is_over.wait(interval_s):
            sample()

    def _sample_rss(self) -> None:
        resident = 0
        for process in self._family:
            with suppress(psutil.Error):
                resident += process.memory_info().rss
        if resident:
            with self._lock:
                self._rss_peak = max(self._rss_peak or 0, resident / MIB)

    def _survey(self) -> None:
        if self._root is None:
            return
        with suppress(psutil.Error):
            children = self._root.children(recursive=True)
            self._family = [self._root, *(child for child in children if child.pid != os.getpid())]
        if self._nvidia_smi and (used := _gpu_mib(self._nvidia_smi, {each.pid for each in self._family})):
            with self._lock:
                self._gpu_peak = max(self._gpu_peak or 0, used)


def least_weights_bytes(model: str) -> int | None:
    """The least that a model whose name says `12b` can weigh, at two bits a parameter.

    It serves only to flag an impossible reading, and is never reported as the model's size.
    """
    sizes = re.findall(r"(?<![a-z0-9.])(\d{1,4}(?:\.\d+)?)([bm])(?![a-z0-9])", model.lower())
    return max((int(float(size) * (1e9 if unit == "b" else 1e6) / 4) for size, unit in sizes), default=None)


def _gpu_mib(nvidia_smi: str, pids: set[int]) -> float:
    query = [nvidia_smi, "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, timeout=5, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return 0
    return sum(
        int(mib) for pid, mib in re.findall(r"^(\d+), *(\d+)$", listing, re.MULTILINE) if int(pid) in pids
    )
