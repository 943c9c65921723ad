"""CSV that is safe to open in a spreadsheet: text that would run as a formula stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import IO

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a header and rows, with `\\n` line ends. None becomes an empty cell."""
    line = io.StringIO()
    # With this terminator the writer also quotes a lone carriage return, which would start a new row.
    writer = csv.writer(line, lineterminator="\r\n")
    for row in chain([columns], rows):
        line.seek(0)
        line.truncate()
        writer.writerow(map(safe_cell, row))
        file.write(line.getvalue()[:-2] + "\n")


def safe_cell(value: object) -> str:
    """A cell's text, behind an apostrophe where a spreadsheet would run it. Numbers are left alone."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return str(value)
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
