"""Stop a program that benchlake started."""

import subprocess
from contextlib import suppress

import psutil


def kill_tree(process: "subprocess.Popen[bytes]") -> None:
    """With its children, since the program may be a wrapper, such as a script that calls `uv run`."""
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()
