"""The one place that turns a user's file into text: gzip, encodings, line ends and size limits."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from benchlake.errors import BenchlakeError

MIB = 2**20
MAX_LINE = 64 * MIB
MAX_UNPACKED = 32 * 1024 * MIB
# Very repetitive real data packs at about 200 to 1; a file made to exhaust memory packs at 1,000 to 1.
MAX_PACKING_RATIO = 400
ALWAYS_UNPACKED = 256 * MIB

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}")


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
    return start.decode(_marked_encoding(start) or "utf-8", "replace")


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


def _marked_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as the zero half of each ASCII character.
    even, odd = start[0:200:2].count(0), start[1:200:2].count(0)
    if max(even, odd) > len(start[:200]) / 4 > 4 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _find_encoding(path: Path) -> str:
    """Read the whole file once, since the only byte that rules out UTF-8 may be its last."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    size, line, bad_line = 0, 1, None
    utf8_letters = high_bytes = 0
    with open_bytes(path) as file:
        # Judging by the packed bytes read so far refuses a huge file at its start, not at its end.
        packed = getattr(file, "fileobj", file)
        block = file.read(MIB)
        marked = _marked_encoding(block)
        is_wide = marked not in (None, "utf-8-sig")
        while block:
            size += len(block)
            check_unpacked_size(path, size, packed.tell())
            if not is_wide:
                if (zero := block.find(0)) >= 0:
                    line += block.count(b"\n", 0, zero)
                    raise BenchlakeError(f"{path}, line {line}: a zero byte, so this is not a text file.")
                if bad_line is None:
                    try:
                        text = decoder.decode(block, final=len(block) < MIB)
                        utf8_letters += len(block) - len(text) if len(block) > len(text) + 3 else 0
                    except UnicodeDecodeError as error:
                        bad_line = line + block.count(b"\n", 0, error.start)
                if bad_line is not None and not block.isascii():
                    utf8_letters += sum(map(len, _UTF8_LETTER.findall(block)))
                    high_bytes += len(block) - len(block.decode("ascii", "ignore"))
                line += block.count(b"\n")
            block = file.read(MIB)
    if bad_line is None:
        return marked or "utf-8"
    # A Windows-1252 text holds a valid UTF-8 sequence only by rare chance.
    if marked or utf8_letters * 10 > high_bytes:
        raise BenchlakeError(
            f"{path}, line {bad_line}: a byte that is not UTF-8, in a file that otherwise is. "
            "Save the whole file in one encoding."
        )
    return "cp1252"
