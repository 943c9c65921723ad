"""The hardware in words. Never the host's name or its user's."""

import functools
import os
import platform
import subprocess
from pathlib import Path

import psutil

_CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@functools.cache
def describe_host() -> str:
    """For example `AMD EPYC, 2 cores, 24 GiB, Linux x86_64`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parts = (
        _processor(),
        f"{cores} core{'' if cores == 1 else 's'}" if cores else "",
        f"{max(1, round(total_memory() / 2**30))} GiB",
        f"{platform.system()} {platform.machine()}",
    )
    return ", ".join(part for part in parts if part)


def total_memory() -> int:
    """Bytes of memory in the machine, or in its container where that has less."""
    limits = (_read(path).strip() for path in _CGROUP_LIMITS)
    return min([int(psutil.virtual_memory().total), *(int(limit) for limit in limits if limit.isdigit())])


def _processor() -> str:
    for line in _read(Path("/proc/cpuinfo")).splitlines():
        if line.startswith("model name"):
            return " ".join(line.partition(":")[2].split())
    if platform.system() == "Darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    return platform.processor()


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
