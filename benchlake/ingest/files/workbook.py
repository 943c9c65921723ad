"""One sheet of an xlsx workbook, with each cell as the text that the sheet shows."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from benchlake.errors import BenchlakeError, first_few
from benchlake.ingest.files.grid import HEADER_SEARCH_LINES, Line, choice_header, find_header, name_cells
from benchlake.text import check_unpacked_size

_PADDED = re.compile(r"(0+)(?:\.(0+))?")


def read_workbook(path: Path, expected: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        with path.open("rb") as file:
            with zipfile.ZipFile(file) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            check_unpacked_size(path, unpacked, path.stat().st_size)
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheet, first_row = _choose_sheet(path, book.worksheets, expected)
            header = choice_header(list(islice(_lines(sheet), HEADER_SEARCH_LINES)))
            lines = (line for line in _lines(sheet) if line[0] >= (header[0] if header else first_row))
            yield from name_cells(path, chain([header], lines) if header else lines, "row")
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        ValueError,
        TypeError,
        SyntaxError,
        OSError,
    ) as error:
        raise BenchlakeError(
            f"{path} is not a readable xlsx workbook. Save it again as xlsx or CSV."
        ) from error


def _choose_sheet(path: Path, sheets: list[Any], expected: Collection[str]) -> tuple[Any, int]:
    headers = [(*find_header(islice(_lines(s), HEADER_SEARCH_LINES), expected), s) for s in sheets]
    most = max(known for known, _, _ in headers)
    best = [(sheet, row) for known, row, sheet in headers if known == most]
    if most and len(best) > 1:
        raise BenchlakeError(
            f"{path} has the same columns on the sheets {first_few([sheet.title for sheet, _ in best])}. "
            "Save the one that you mean as a file of its own."
        )
    return best[0]


def _lines(sheet: Any) -> Iterator[Line]:
    # Some writers declare a smaller range than they fill, and the rest would be dropped in silence.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if cells:
            yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return str(unescape(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime.datetime):
        return value.date().isoformat() if value.time() == datetime.time() else value.isoformat()
    if isinstance(value, int | float):
        # A sheet stores 007 as the number 7 with the format 000.
        if padded := _PADDED.fullmatch(cell.number_format or ""):
            decimals = len(padded[2] or "")
            if round(value, decimals) == value:
                return f"{value:0{len(padded[0])}.{decimals}f}"
        return str(int(value)) if value == int(value) and abs(value) < 1e15 else str(value)
    return str(value)
