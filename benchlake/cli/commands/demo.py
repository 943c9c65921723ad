"""`benchlake demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from benchlake.console import note


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new or empty folder.")] = Path(
        "benchlake-demo"
    ),
) -> None:
    """Train a patch for SmolLM2-135M, evaluate it and build its site. It takes a few minutes on two cores.

    Example: benchlake demo
    """
    from benchlake.jobs.demo import run_demo

    site = run_demo(folder)
    program = "benchlake" if shutil.which("benchlake") else shlex.join([sys.executable, "-m", "benchlake"])
    note(f"\nThe site is in {site.folder}. Open it with:\n")
    print(f"  {program} -C {shlex.quote(str(folder))} serve")


def register(app: typer.Typer) -> None:
    app.command()(demo)
