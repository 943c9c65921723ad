"""One build at a time in a workspace."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from benchlake import console


def build_lock(stage: Path) -> AbstractContextManager[object]:
    """Wait for any other build. The system releases the lock of a process that is killed."""
    lock = FileLock(stage / "lock")
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        console.note("Waiting for another build of this workspace to finish.")
        return lock.acquire()
