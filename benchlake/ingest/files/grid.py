"""Finding the header in a grid of text cells, and reading the rows under it by name."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from string import ascii_lowercase
from typing import TypeAlias

from benchlake.errors import BenchlakeError

Line: TypeAlias = tuple[int, Sequence[str]]
HEADER_SEARCH_LINES = 50


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    """A header in lower case, with no space around it and an underscore for each space within."""
    return "_".join(header.replace("\ufeff", "").strip().strip('"').lower().split())


def find_header(lines: Iterable[Line], expected: Collection[str]) -> tuple[int, int]:
    """The most expected columns that any line names, and the number of the first such line.

    Where no line names one, the widest line is taken, so that an error can list the real columns.
    """
    best, best_line = (0, 0), 0
    for number, cells in lines:
        names = {column_name(cell) for cell in cells if len(cell) < 200} - {""}
        known = len(names.intersection(expected))
        rank = (known, min(len(names), 2) if known else len(names))
        if rank > best:
            best, best_line = rank, number
    return best[0], best_line


def choice_header(lines: Sequence[Line]) -> Line | None:
    """Names for MMLU's columns, which have none: a question, its choices and the right letter.

    The number is that of the first question's line. None unless all but the titles have that shape.
    """
    filled = [(number, cells) for number, cells in lines if sum(bool(cell.strip()) for cell in cells) > 2]
    widths = {max(place for place, cell in enumerate(cells, 1) if cell.strip()) for _, cells in filled}
    if len(widths) != 1 or not 4 <= (width := widths.pop()) <= len(ascii_lowercase) + 2:
        return None
    letters = list(ascii_lowercase[: width - 2])
    if any(cells[width - 1].strip().lower() not in letters for _, cells in filled):
        return None
    return filled[0][0], ["input", *letters, "target"]


def name_cells(path: Path, lines: Iterable[Line], unit: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Name each cell after the first line. A sheet leaves out empty cells; a CSV line must have them all."""
    names: list[str] = []
    first_header = ""
    unnamed: list[int] = []
    width = 0
    for number, cells in lines:
        if not names:
            names = _header(path, cells, f"{unit} {number}")
            # pandas and R write row numbers in a first column that has no name.
            unnamed = [index for index, name in enumerate(names) if not name and index]
            width = max((index + 1 for index, name in enumerate(names) if name), default=0)
            first_header = cells[0]
            continue
        if not any(cell.strip() for cell in cells):
            continue
        if len(cells) != len(names) or unnamed:
            stray = [cells[index] for index in unnamed if index < len(cells)] + list(cells[len(names) :])
            if any(cell.strip() for cell in stray) or (len(cells) < width and unit == "line"):
                raise BenchlakeError(
                    f"{path}, {unit} {number}: {len(cells)} cells, where the header names "
                    f"{sum(map(bool, names))} columns. Give each row one cell for each named column, and put "
                    "quotes around a cell that holds the separator or a line break."
                )
            cells = [*cells, *[""] * (len(names) - len(cells))]
        if cells[0] == first_header and [column_name(cell) for cell in cells[: len(names)]] == names:
            raise BenchlakeError(f"{path}, {unit} {number}: the header appears again. Remove this {unit}.")
        row = dict(zip(names, cells, strict=False))
        row.pop("", None)
        yield number, row


def _header(path: Path, cells: Sequence[str], place: str) -> list[str]:
    names = [column_name(cell) for cell in cells]
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise BenchlakeError(f"{path}, {place}: two columns are named {name!r}. Rename or remove one.")
        seen.add(name)
    return names
