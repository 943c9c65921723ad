"""Warm a model up, then time its requests one at a time while watching memory and the machine's load."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import psutil

from benchlake.console import progress, warn
from benchlake.errors import BenchlakeError
from benchlake.runners.runner import Decoding
from benchlake.runners.speed.memory import MemoryWatch
from benchlake.runners.speed.timing import WARMUPS, Subject, Timing

BUSY_SHARE = 0.2
"""The share of all cores that other programs may use before the machine counts as busy."""
_FAILURES_IN_A_ROW = 5
_LOAD_SAMPLE_S = 0.25


@dataclass(frozen=True, slots=True)
class TimedRequest:
    is_warmup: bool
    timing: Timing
    peak_rss_mib: float | None


@dataclass(frozen=True, slots=True)
class Measurement:
    requests: Sequence[TimedRequest]
    other_cpu_share: float | None
    """None where the model's own share of the load cannot be told from the rest."""


def measure(subject: Subject, decoding: Decoding, requests: int) -> Measurement:
    timed: list[TimedRequest] = []
    with MemoryWatch(subject.pid) as watch, progress("Timing requests", WARMUPS + requests) as advance:
        load = _Load(watch)
        time.sleep(_LOAD_SAMPLE_S)
        share_before = load.others_share()
        is_here = subject.provenance.host is not None
        if is_here and share_before > BUSY_SHARE:
            warn(f"The machine is busy: other programs use {share_before:.0%} of its processors.")
        for index in range(WARMUPS + requests):
            if index == WARMUPS:
                load = _Load(watch)
            timing = subject.time_request(decoding)
            peaks = watch.take_peaks()
            timing = replace(timing, peak_gpu_mib=peaks.gpu_mib or timing.peak_gpu_mib)
            timed.append(TimedRequest(index < WARMUPS, timing, peaks.rss_mib))
            _stop_if_all_failed(timed[-_FAILURES_IN_A_ROW:], _FAILURES_IN_A_ROW)
            advance(1)
        share = load.others_share() if subject.pid is not None else share_before if is_here else None
    _stop_if_all_failed(timed[WARMUPS:], requests)
    return Measurement(timed, share)


def _stop_if_all_failed(timed: Sequence[TimedRequest], count: int) -> None:
    if len(timed) == count and all(request.timing.error for request in timed):
        raise BenchlakeError(
            f"The last {count} timed request(s) failed, so nothing was stored: {timed[-1].timing.error}. "
            "Check the model, and the server's log if it has one."
        )


class _Load:
    def __init__(self, watch: MemoryWatch) -> None:
        self._watch = watch
        self._start = self._read()

    def others_share(self) -> float:
        total, busy, own = (now - start for now, start in zip(self._read(), self._start, strict=True))
        return round(min(1.0, max(0.0, (busy - own) / total)), 2) if total > 0 else 0.0

    def _read(self) -> tuple[float, float, float]:
        times = psutil.cpu_times()._asdict()
        # Linux counts a guest's time in `user` as well.
        total = sum(seconds for name, seconds in times.items() if not name.startswith("guest"))
        return total, total - times["idle"] - times.get("iowait", 0), self._watch.cpu_seconds()
