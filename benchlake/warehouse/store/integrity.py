"""Check files against their recorded hashes, rehashing only those whose size or time has changed."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from benchlake.atomic import replacing
from benchlake.warehouse.store.record import StoredFile
from benchlake.warehouse.store.storage import Storage


def read_checked(storage: Storage, file: StoredFile) -> tuple[bytes, str | None]:
    """A file's bytes, and what is wrong with them, if anything."""
    try:
        data = storage.read(file.path)
    except FileNotFoundError:
        return b"", "is missing"
    is_intact = hashlib.sha256(data).hexdigest() == file.sha256
    return data, None if is_intact else "does not match its recorded hash"


def hash_mismatches(
    storage: Storage, files: Iterable[StoredFile], stamps: Mapping[str, str], memo: Path
) -> dict[str, str]:
    """Say what is wrong with each missing or changed file. `memo` caches which files are intact."""
    known: set[str] = set()
    with contextlib.suppress(OSError, ValueError, TypeError):
        known = set(json.loads(memo.read_bytes()))
    intact, mismatches = set(), {}
    for file in files:
        state = f"{file.sha256[:24]} {stamps.get(file.path)}"
        if file.path not in stamps:
            mismatches[file.path] = "is missing"
        elif state not in known and (mismatch := read_checked(storage, file)[1]):
            mismatches[file.path] = mismatch
        else:
            intact.add(state)
    if intact != known:
        with contextlib.suppress(OSError), replacing(memo) as draft:
            draft.write_text(json.dumps(list(intact)), "utf-8")
    return mismatches
