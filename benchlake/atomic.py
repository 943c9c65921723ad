"""Write a file or folder under a temporary name and rename it, so that it appears whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A hidden temporary folder. Unlike `tempfile`'s, it has ordinary permissions, which Windows hands on."""
    scratch = folder / f".{secrets.token_hex(8)}.partial"
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which is renamed to `target` if the block raises no error."""
    with scratch_in(target.parent) as scratch:
        yield scratch / target.name
        (scratch / target.name).replace(target)
