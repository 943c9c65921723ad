"""How BFCL names its files, and their rows, which are JSON Lines whatever the name says."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.files.json_stream import read_json_lines

_NAME = re.compile(r"BFCL_(v[34])_(\w+?)(?:_(result|score))?\.jsonl?(?:\.gz)?", re.IGNORECASE)
_GROUPS = ("non_live", "live", "multi_turn", "agentic", "memory", "kv", "vector", "rec_sum")


class BfclFile(NamedTuple):
    path: Path
    version: str
    category: str
    kind: str
    """`question`, `answer`, `result` or `score`."""

    @property
    def model_folder(self) -> Path:
        """v4 sorts a model's files into subfolders; v3 keeps them flat."""
        parent = self.path.parent.resolve()
        return next(folder for folder in (parent, *parent.parents) if folder.name not in _GROUPS)


def recognise(path: Path) -> BfclFile | None:
    match = _NAME.fullmatch(path.name)
    if match is None:
        return None
    kind = match[3] or ("answer" if path.parent.name == "possible_answer" else "question")
    return BfclFile(path, match[1].lower(), match[2].lower(), kind.lower())


def by_category(files: list[BfclFile]) -> dict[str, BfclFile]:
    found: dict[str, BfclFile] = {}
    for file in sorted(files):
        if (other := found.setdefault(file.category, file)) is not file:
            raise BenchlakeError(f"{other.path} and {file.path} both hold {file.category}. Keep one of them.")
    return found


def read_rows(path: Path, *needed: str, skip: int = 0) -> Iterator[tuple[str, dict[str, Json]]]:
    """Each row after the first `skip`, with its place. A row has a new `id` and the `needed` keys."""
    seen = set()
    for index, (line, row) in enumerate(read_json_lines(path)):
        if index < skip:
            continue
        place = f"{path}, line {line}"
        if not isinstance(row, dict) or not isinstance(row.get("id"), str) or not row.keys() >= set(needed):
            raise BenchlakeError(
                f"{place}: each line must be an object with {' and '.join(('id', *needed))}. Mend the line."
            )
        if row["id"] in seen:
            raise BenchlakeError(f"{place}: the id {row['id'][:80]!r} is repeated. Keep one of its lines.")
        seen.add(row["id"])
        yield place, row
