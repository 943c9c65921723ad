"""Notes, warnings and progress. All go to standard error, so that standard output holds only data."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

Advance = Callable[[int], None]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LINES = 15


def printable(text: str) -> str:
    """Spell out control characters, so that a model's text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    note(f"Warning: {message}")


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Advance]:
    """Show a bar with the time left, or an occasional line where there is no terminal."""
    if not sys.stderr.isatty():
        yield _line_progress(label, total, done)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), refresh_per_second=2, speed_estimate_period=3600
    ) as bar:
        task = bar.add_task(printable(label), total=total, completed=done)
        yield lambda count: bar.advance(task, count)


def _line_progress(label: str, total: int, already: int) -> Advance:
    started = shown = time.monotonic()
    done = already

    def advance(count: int) -> None:
        nonlocal done, shown
        done += count
        now = time.monotonic()
        if done > already and (done >= total or now - shown >= _SECONDS_BETWEEN_LINES):
            shown = now
            left = timedelta(seconds=round((now - started) / (done - already) * (total - done)))
            # Replies of one batch end close together, so the first few say little about the rest.
            timing = f", {left} left" if done - already >= (total - already) / 10 else ""
            took = f", took {timedelta(seconds=round(now - started))}"
            note(f"{label}: {done}/{total}{timing if done < total else took}")

    return advance
