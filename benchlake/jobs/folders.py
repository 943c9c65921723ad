"""Writing a folder that appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchlake.atomic import replacing
from benchlake.errors import BenchlakeError


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BenchlakeError(f"{folder} exists, and is never overwritten. Name a new or empty folder.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Give a folder to fill, which takes the place of `folder` only if nothing goes wrong."""
    require_unused(folder)
    with replacing(folder.resolve()) as draft:
        draft.mkdir()
        yield draft
        if folder.exists():
            folder.resolve().rmdir()  # Windows cannot rename over a folder, even an empty one.
