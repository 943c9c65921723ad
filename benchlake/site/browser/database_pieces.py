"""The SQL page's database cut into small files, so that a query fetches only the parts that it reads."""

import hashlib
from pathlib import Path

from benchlake.hashing import compact_json

INDEX = "index.json"
PIECE_BYTES = 128 * 1024


def write_pieces(database: Path, folder: Path) -> None:
    """Each piece is named by its hash, so a browser can never mix the pieces of two builds."""
    names = []
    with database.open("rb") as file:
        while piece := file.read(PIECE_BYTES):
            names.append(f"{hashlib.sha256(piece).hexdigest()[:16]}.bin")
            (folder / names[-1]).write_bytes(piece)
    index = {"bytes": database.stat().st_size, "piece_bytes": PIECE_BYTES, "pieces": names}
    (folder / INDEX).write_text(compact_json(index), encoding="utf-8")
