"""Folders of generated files, cached between builds under a key for their inputs."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from benchlake.atomic import replacing

_SIZES = ".sizes.json"


class FileCache:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._used: set[str] = set()

    def files(self, key: str, fill: Callable[[Path], None]) -> list[Path]:
        """The files cached under `key`. If any is missing or truncated, `fill` writes them all again."""
        self._used.add(key)
        folder = self._root / key
        if (files := _intact_files(folder)) is not None:
            return files
        shutil.rmtree(folder, ignore_errors=True)
        with replacing(folder) as draft:
            draft.mkdir()
            fill(draft)
            sizes = {file.name: file.stat().st_size for file in sorted(draft.iterdir())}
            (draft / _SIZES).write_text(json.dumps(sizes), encoding="utf-8")
        return [folder / name for name in sizes]

    def drop_unused(self) -> None:
        """Delete what this build did not use, so that a removed run's text does not stay on disk."""
        for folder in self._root.glob("*"):
            if folder.name not in self._used:
                shutil.rmtree(folder, ignore_errors=True)


def _intact_files(folder: Path) -> list[Path] | None:
    try:
        sizes = json.loads((folder / _SIZES).read_text(encoding="utf-8"))
        if all((folder / name).stat().st_size == size for name, size in sizes.items()):
            return [folder / name for name in sizes]
    except (OSError, ValueError):
        pass
    return None
