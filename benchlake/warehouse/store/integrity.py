"""Check files against their recorded hashes, hashing each again only when its stamp changes."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from benchlake.atomic import replacing
from benchlake.warehouse.store.record import StoredFile
from benchlake.warehouse.store.storage import Storage


def flaw_of(storage: Storage, file: StoredFile) -> str | None:
    try:
        data = storage.read(file.path)
    except FileNotFoundError:
        return "is missing"
    return None if hashlib.sha256(data).hexdigest() == file.sha256 else "does not match its recorded hash"


def find_flaws(
    storage: Storage, files: Iterable[StoredFile], stamps: Mapping[str, str], memo: Path
) -> dict[str, str]:
    """What is wrong with each file that is not as recorded. `memo` remembers the sound ones."""
    known = _recall(memo)
    sound, flaws = set(), {}
    for file in files:
        state = f"{file.sha256[:24]} {stamps.get(file.path)}"
        if file.path not in stamps:
            flaws[file.path] = "is missing"
        elif state not in known and (flaw := flaw_of(storage, file)):
            flaws[file.path] = flaw
        else:
            sound.add(state)
    if sound != known:
        with contextlib.suppress(OSError), replacing(memo) as draft:
            draft.write_text(json.dumps(list(sound)), "utf-8")
    return flaws


def _recall(memo: Path) -> set[str]:
    try:
        return set(json.loads(memo.read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()
