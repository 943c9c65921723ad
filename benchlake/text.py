"""The one place that turns a user's file into text: gzip, encodings, line ends and size limits."""

import codecs
import gzip
import io
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from benchlake.errors import BenchlakeError
from benchlake.lfs import refuse_pointer

MIB = 2**20
MAX_LINE = 64 * MIB
MAX_UNPACKED = 32 * 1024 * MIB
# Very repetitive real data packs at about 200 to 1; a file made to exhaust memory packs at 1,000 to 1.
MAX_PACKING_RATIO = 400
ALWAYS_UNPACKED = 256 * MIB


def read_text(path: Path) -> str:
    """The whole of a small file, such as a configuration or a prompt, with every line end as `\\n`."""
    with open_text(path) as file:
        text = file.read(MAX_LINE + 1)
    if len(text) > MAX_LINE:
        raise BenchlakeError(f"{path} is over the limit of {MAX_LINE // MIB} MiB for a file of this kind.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path) -> Iterator[str]:
    """Each line in turn with its own line end, so that `enumerate(..., 1)` gives an editor's numbers."""
    with open_text(path) as file:
        number = 0
        while line := file.readline(MAX_LINE + 1):
            number += 1
            if len(line) > MAX_LINE:
                raise BenchlakeError(
                    f"{path}, line {number}: the line is over the limit of {MAX_LINE // MIB} MiB. "
                    "Put one record on each line."
                )
            yield line


def read_start(path: Path, size: int = 65536) -> str:
    """The first characters, decoded loosely: enough to recognise a format, and not for use as data."""
    with open_bytes(path) as file:
        start = file.read(size)
    return start.decode(_detect_encoding(start) if b"\0" in start else "utf-8-sig", "replace")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a file for reading as text, with its line ends untranslated."""
    encoding = _find_encoding(path)
    with open_bytes(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding, newline="")
        except UnicodeError as error:
            raise BenchlakeError(f"{path} is not text in a known encoding. Save it as UTF-8.") from error


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for reading, unpacking it if it is gzip, whatever its name."""
    if not path.is_file():
        what = (
            "is a folder" if path.is_dir() else "is not a plain file" if path.exists() else "does not exist"
        )
        raise BenchlakeError(f"{path} {what}. Give the path of a file.")
    try:
        raw = path.open("rb")
    except OSError as error:
        raise BenchlakeError(f"{path} cannot be read: {error.strerror}.") from error
    with raw:
        refuse_pointer(path, raw.peek())
        if raw.peek(2)[:2] != b"\x1f\x8b":
            yield raw
            return
        try:
            with gzip.open(raw) as unpacked:
                yield unpacked  # type: ignore[misc]
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise BenchlakeError(f"{path} is a damaged or incomplete gzip file. Copy it again.") from error


def check_unpacked_size(path: Path, unpacked: int, packed: int) -> None:
    limit = min(MAX_UNPACKED, max(ALWAYS_UNPACKED, packed * MAX_PACKING_RATIO))
    if unpacked > limit:
        raise BenchlakeError(
            f"{path} unpacks to more than {limit // MIB:,} MiB from {packed / MIB:,.1f} MiB, which is over "
            "the limit. If the data is real, unpack or split it first."
        )


def _find_encoding(path: Path) -> str:
    """Read the whole file once, since the only byte that rules out UTF-8 may be its last."""
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    size = n_valid = n_ascii = n_zero = 0
    with open_bytes(path) as file:
        # Judging by the packed bytes read so far refuses a huge file at its start, not at its end.
        packed = getattr(file, "fileobj", file)
        start = block = file.read(MIB)
        while block:
            size += len(block)
            check_unpacked_size(path, size, packed.tell())
            n_valid += len(decoder.decode(block).encode())
            n_ascii += len(block.decode("ascii", "ignore"))
            n_zero += b"\0" in block
            block = file.read(MIB)
    if n_valid == size and not n_zero:
        return "utf-8-sig"
    encoding = _detect_encoding(start)
    if encoding == "cp1252" and n_zero:
        raise _error_at(path, "\0", "a zero byte, so this is not a text file.")
    # Windows-1252 text holds a valid UTF-8 sequence only by rare chance.
    if encoding == "cp1252" and (start[:3] == codecs.BOM_UTF8 or (n_valid - n_ascii) * 10 > size - n_ascii):
        problem = "a byte that is not UTF-8, in a file that otherwise is"
        raise _error_at(path, "[\udc80-\udcff]", f"{problem}. Save the whole file in one encoding.")
    return encoding


def _detect_encoding(start: bytes) -> str:
    """Choose among UTF-16, UTF-32 and Windows-1252. Given more candidates, short files are misread."""
    from charset_normalizer import from_bytes

    # Surrogates are masked, because the sample may end between the two of a pair.
    sample = re.sub(rb"[\xd8-\xdf]", b"?", start[:200])
    # UTF-16 with no byte order mark is a candidate only where every other byte is mostly zero.
    halves = {"utf_16_be": sample[0::2], "utf_16_le": sample[1::2]}
    unmarked = [name for name, half in halves.items() if half.count(0) > len(half) / 2]
    candidates = ["utf_16", "utf_32", unmarked[0] if len(unmarked) == 1 else "cp1252"]
    best = from_bytes(sample, cp_isolation=candidates, threshold=math.inf).best()
    return best.encoding if best else "cp1252"


def _error_at(path: Path, pattern: str, problem: str) -> BenchlakeError:
    """An error that names the first line in which the pattern occurs."""
    with open_bytes(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "surrogateescape")
        pieces = iter(lambda: text.readline(MAX_LINE), "")
        number = next(number for number, line in enumerate(pieces, 1) if re.search(pattern, line))
    return BenchlakeError(f"{path}, line {number}: {problem}")
