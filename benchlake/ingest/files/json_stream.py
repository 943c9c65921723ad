"""JSON and JSON Lines, read a record at a time, with errors that name the line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.text import MIB, open_text, read_lines

MAX_DEPTH = 200
MAX_RECORD = 256 * MIB

_SPACE = re.compile(r"[ \t\r\n]*")
_TOO_DEEP = f"the JSON is nested more than {MAX_DEPTH} levels deep, which is the limit"


class _RepeatedKeyError(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise _RepeatedKeyError(f"the key {key[:80]!r} appears twice in one object. Keep one")
    return members


# NaN is let through: Python's own tools write it for "no value", and each reader decides what it means.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def parse_json(text: str, path: Path, line: int = 1) -> Json:
    """Parse text that starts on the given line of a file."""
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise _refusal(error, path, line, text.rstrip(), 0) from None
    if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(value):
        raise BenchlakeError(f"{path}, line {line}: {_TOO_DEEP}.")
    return value


def read_json(path: Path) -> Json:
    """The one value in a file. For a large file, use `stream_object` or `stream_array`."""
    with open_text(path) as file:
        cursor = _Cursor(path, file)
        value = cursor.value()
        cursor.end()
    return value


def read_json_lines(path: Path) -> Iterator[tuple[int, Json]]:
    """Each line's number and value. Blank lines are skipped."""
    for number, line in enumerate(read_lines(path), 1):
        # Joining files that each start with a byte-order mark leaves marks in the middle.
        if text := line.lstrip("\ufeff").strip():
            yield number, parse_json(text, path, number)


def stream_array(path: Path) -> Iterator[tuple[int, Json]]:
    """The line and value of each item of a file's top-level array."""
    with open_text(path) as file:
        cursor = _Cursor(path, file)
        yield from cursor.items()
        cursor.end()


def stream_values(path: Path) -> Iterator[tuple[int, Json]]:
    """The line and value of each of a file's top-level values, however they are indented."""
    with open_text(path) as file:
        cursor = _Cursor(path, file)
        while cursor.peek():
            yield cursor.line, cursor.value()


def stream_object(path: Path, *streamed: str) -> Iterator[tuple[str, Json]]:
    """The members of a file's top-level object. An array under a `streamed` key comes an item a pair."""
    with open_text(path) as file:
        cursor = _Cursor(path, file)
        for _ in cursor.members("{", "}"):
            key = cursor.value()
            cursor.expect(":")
            if key in streamed and cursor.peek() == "[":
                yield from ((key, item) for _, item in cursor.items())
            else:
                yield str(key), cursor.value()
        cursor.end()


class _Cursor:
    """A position in a JSON text, of which only the current value is held in memory."""

    def __init__(self, path: Path, file: IO[str]) -> None:
        self.line = 1
        self._path = path
        self._file = file
        self._text = ""
        self._at = 0

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move_to(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def expect(self, choices: str) -> str:
        found = self.peek()
        if not found or found not in choices:
            raise BenchlakeError(
                f"{self._path}, line {self.line}: not valid JSON: expected {' or '.join(map(repr, choices))} "
                f"but found {repr(found) if found else 'the end of the file'}. Mend the line."
            )
        self._at += 1
        return found

    def end(self) -> None:
        if self.peek():
            raise BenchlakeError(
                f"{self._path}, line {self.line}: more text after the JSON value. Remove it."
            )

    def members(self, opening: str, closing: str) -> Iterator[None]:
        self.expect(opening)
        if self.peek() == closing:
            self.expect(closing)
            return
        yield
        while self.expect("," + closing) == ",":
            yield

    def items(self) -> Iterator[tuple[int, Json]]:
        for _ in self.members("[", "]"):
            self.peek()
            yield self.line, self.value()

    def value(self) -> Json:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                if self._may_be_cut(error) and self._read_more():
                    continue
                raise _refusal(error, self._path, self.line, self._text, self._at) from None
            # A number at the very end of what has been read may go on in the next block.
            if end + 32 < len(self._text) or not self._read_more():
                break
        brackets = self._text.count("{", self._at, end) + self._text.count("[", self._at, end)
        if brackets > MAX_DEPTH and _is_too_deep(value):
            raise BenchlakeError(f"{self._path}, line {self.line}: {_TOO_DEEP}.")
        self._move_to(end)
        return value

    def _may_be_cut(self, error: Exception) -> bool:
        return isinstance(error, json.JSONDecodeError) and (
            error.msg.startswith("Unterminated") or error.pos + 32 > len(self._text)
        )

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > MAX_RECORD:
            raise BenchlakeError(
                f"{self._path}, line {self.line}: one JSON record is over the limit of "
                f"{MAX_RECORD // MIB} MiB."
            )
        # Doubling keeps the cost of parsing a long value again in proportion to its size.
        block = self._file.read(max(MIB, min(held, MAX_RECORD + 1 - held)))
        if block:
            self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)


def _refusal(error: Exception, path: Path, line: int, text: str, start: int) -> BenchlakeError:
    if isinstance(error, json.JSONDecodeError):
        line += text.count("\n", start, error.pos)
        reason = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). Mend the line"
    elif isinstance(error, RecursionError):
        reason = _TOO_DEEP
    elif isinstance(error, _RepeatedKeyError):
        reason = str(error)
    else:
        reason = "a number has too many digits. Put it in quotes"
    return BenchlakeError(f"{path}, line {line}: {reason}.")


def _is_too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True
