"""Run a command in a process of its own, and stop it just before its nth change to the file system."""

import contextlib
import errno
import multiprocessing
import os
import signal
import sys
from pathlib import Path

from benchlake.cli.main import run_command

_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.link", "os.mkdir"}
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    ["benchlake.api", "httpx", "mkdocs.commands.build", "rich.progress", "rich.table", __name__]
)


def _is_change(event, arguments):
    if event == "open":
        return bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    return event in _CHANGES and not (event == "os.mkdir" and Path(arguments[0]).exists())


def _child(root, arguments, fault, point, count):
    def watch(event, details):
        if not _is_change(event, details):
            return
        count.value += 1
        if fault == "kill" and count.value == point:
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "interrupt" and count.value == point:
            raise KeyboardInterrupt
        if fault == "full disk" and count.value >= point and event in ("open", "os.mkdir", "os.link"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    # Otherwise the first run in a fresh clone makes more changes than the later ones.
    sys.dont_write_bytecode = True
    os.chdir(root)
    with (root.parent / "printed.txt").open("w") as log:
        sys.addaudithook(watch)
        with contextlib.redirect_stdout(log), contextlib.redirect_stderr(log):
            code = run_command(arguments)
    os._exit(code)


def run_with_fault(root, arguments, fault=None, point=0):
    """The exit code, and the number of changes that the command reached."""
    count = _PROCESSES.RawValue("i", 0)
    process = _PROCESSES.Process(target=_child, args=(root, [str(a) for a in arguments], fault, point, count))
    process.start()
    process.join(120)
    if process.is_alive():
        process.kill()
        raise TimeoutError(arguments)
    return process.exitcode, count.value
