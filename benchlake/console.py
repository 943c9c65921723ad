"""Notes, warnings and progress. All go to standard error, so that standard output holds only data."""

import re
import sys
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

Advance = Callable[[int], None]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LINES = 15
_LEAST_SECONDS_OBSERVED = 5


def printable(text: str) -> str:
    """Spell out control characters, so that a model's text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    note(f"Warning: {message}")


class Pace:
    """How much of a job is done, and how long the rest should take.

    The clock starts when the first item ends, since loading a model and reading a batch's prompts come before
    that. The replies of one batch end in a burst, so there is no estimate until items end at a steady rate.
    """

    def __init__(self, total: int, done: int) -> None:
        self.total, self.done = total, done
        self._times: list[float] = []
        self._counts: list[int] = []
        self._is_steady = False

    def record(self, count: int, now: float) -> None:
        self.done += count
        if count:
            self._times.append(now)
            self._counts.append(self.done)
            self._is_steady = self._is_steady or self._are_halves_alike()

    def _are_halves_alike(self) -> bool:
        first, last = self._times[0], self._times[-1]
        halfway = self._counts[bisect_right(self._times, (first + last) / 2) - 1]
        fewer, more = sorted((halfway - self._counts[0], self.done - halfway))
        is_enough = fewer >= 3 and fewer + more >= min((self.total - self._counts[0]) / 10, 500)
        return is_enough and last - first >= _LEAST_SECONDS_OBSERVED and more <= 1.5 * fewer

    def __str__(self) -> str:
        # Not "7/60", which reads as a score.
        text = f"{self.done:,} of {self.total:,} done"
        if not self._is_steady or self.done >= self.total:
            return text
        seconds_each = (self._times[-1] - self._times[0]) / (self.done - self._counts[0])
        return f"{text}, about {_clock(seconds_each * (self.total - self.done))} left"


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Advance]:
    """Show a bar with the time left, or an occasional line where there is no terminal."""
    pace = Pace(total, done)
    if not sys.stderr.isatty():
        yield _line_progress(label, pace)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[pace]}", markup=False),
    )
    with bars.Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
        task = bar.add_task(printable(label), total=total, completed=done, pace=str(pace))

        def advance(count: int) -> None:
            pace.record(count, time.monotonic())
            bar.update(task, advance=count, pace=str(pace))

        yield advance


def _line_progress(label: str, pace: Pace) -> Advance:
    started = shown = time.monotonic()

    def advance(count: int) -> None:
        nonlocal shown
        pace.record(count, now := time.monotonic())
        if count and pace.done >= pace.total:
            note(f"{label}: all {pace.total:,} done, took {_clock(now - started)}")
        elif count and now - shown >= _SECONDS_BETWEEN_LINES:
            shown = now
            note(f"{label}: {pace}")

    return advance
