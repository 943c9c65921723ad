"""Read the metadata at the start of a GGUF file.

The `gguf` package makes an array of each token in the vocabulary, which takes seconds. This skips the arrays.
"""

import struct
from pathlib import Path
from typing import BinaryIO

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.runners.launch.settings import GGUF_MAGIC

# The values of `general.file_type`, in order from 0. A dash is a number that llama.cpp has retired.
_FILE_TYPES = """F32 F16 Q4_0 Q4_1 - - - Q8_0 Q5_0 Q5_1 Q2_K Q3_K_S Q3_K_M Q3_K_L Q4_K_S Q4_K_M Q5_K_S
    Q5_K_M Q6_K IQ2_XXS IQ2_XS Q2_K_S IQ3_XS IQ3_XXS IQ1_S IQ4_NL IQ3_S IQ3_M IQ2_S IQ2_M IQ4_XS IQ1_M
    BF16 - - - TQ1_0 TQ2_0 MXFP4_MOE NVFP4 Q1_0"""
FILE_TYPES = {number: name for number, name in enumerate(_FILE_TYPES.split()) if name != "-"}

_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_LONGEST_STRING_BYTES = 2**27


def read_metadata(path: Path) -> dict[str, Json]:
    """Each key's string or number. An array's value is None."""
    with path.open("rb") as file:
        try:
            magic, version, _, n_keys = _unpack(file, "4sIQQ")
            if magic == GGUF_MAGIC and version in (2, 3):
                return {_string(file): _value(file, *_unpack(file, "I")) for _ in range(n_keys)}
        except (struct.error, KeyError, ValueError, OverflowError, OSError, RecursionError):
            pass
    raise BenchlakeError(
        f"{path} is not a whole GGUF file. Download or convert it again; in a git clone, run `git lfs pull`."
    )


def _value(file: BinaryIO, kind: int) -> Json:
    if kind == _STRING:
        return _string(file)
    if kind != _ARRAY:
        return _unpack(file, _NUMBERS[kind])[0]
    kind, count = _unpack(file, "IQ")
    if kind in _NUMBERS:
        file.seek(count * struct.calcsize(_NUMBERS[kind]), 1)
    else:
        for _ in range(count):
            _value(file, kind)
    return None


def _string(file: BinaryIO) -> str:
    (size,) = _unpack(file, "Q")
    if size > _LONGEST_STRING_BYTES:
        raise ValueError(size)
    return file.read(size).decode("utf-8", "replace")


def _unpack(file: BinaryIO, layout: str) -> tuple[Json, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))
