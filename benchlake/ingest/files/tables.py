"""Any table that a user may have, as numbered rows of named cells. The content decides the format."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Literal, TypeAlias

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.files.delimited import read_delimited
from benchlake.ingest.files.grid import column_name
from benchlake.ingest.files.json_stream import read_json_lines, stream_array, stream_values
from benchlake.text import open_bytes, read_lines, read_start

Row: TypeAlias = dict[str, Json]
Kind: TypeAlias = Literal["csv", "xlsx", "parquet", "jsonl", "array", "objects"]

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".tab", ".txt", ".xlsx", ".parquet")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


@dataclass(frozen=True, slots=True)
class Table:
    path: Path
    kind: Kind
    expected: Collection[str]

    @property
    def is_text(self) -> bool:
        """Whether every cell is text, so that a list or an object must be written as JSON."""
        return self.kind in ("csv", "xlsx")

    @property
    def unit(self) -> str:
        return "row" if self.kind in ("xlsx", "parquet") else "line"

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Each row with its number, under `column_name` keys. It can be called again."""
        if self.kind == "csv":
            return read_delimited(self.path, self.expected)
        if self.kind == "xlsx":
            from benchlake.ingest.files.workbook import read_workbook

            return read_workbook(self.path, self.expected)
        if self.kind == "parquet":
            from benchlake.ingest.files.parquet import read_parquet

            return self._named(read_parquet(self.path))
        if self.kind == "array":
            return self._named(stream_array(self.path))
        values = read_json_lines(self.path) if self.kind == "jsonl" else stream_values(self.path)
        return self._named(self._unwrapped(values))

    def _unwrapped(self, values: Iterator[tuple[int, Json]]) -> Iterator[tuple[int, Json]]:
        """Look inside a file that is one object around one list of rows, such as `{"cases": [...]}`."""
        first = list(islice(values, 2))
        if len(first) == 1 and isinstance(whole := first[0][1], dict):
            lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
            if len(lists) == 1 and self._known(lists[0][0]) > self._known(whole):
                return ((first[0][0], row) for row in lists[0])
        return chain(first, values)

    def _known(self, row: Row) -> int:
        return sum(column_name(key) in self.expected for key in row)

    def _named(self, values: Iterator[tuple[int, Json]]) -> Iterator[tuple[int, Row]]:
        plain: set[str] = set()
        for number, value in values:
            if not isinstance(value, dict):
                raise BenchlakeError(
                    f"{self.place(number)}: expected a JSON object with named fields, "
                    f"but found {json.dumps(value)[:40]}."
                )
            if plain.issuperset(value):
                yield number, value
                continue
            row = {column_name(key): cell for key, cell in value.items()}
            if len(row) < len(value):
                raise BenchlakeError(
                    f"{self.place(number)}: two fields differ only in letter case or spaces. Rename one."
                )
            plain.update(row)
            yield number, row


def open_table(path: Path, expected: Collection[str]) -> Table:
    """`expected` holds the column names by which a header is told from a title."""
    return Table(path, _find_kind(path), expected)


def table_suffix(path: Path) -> str:
    """The suffix in lower case, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def table_stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def _find_kind(path: Path) -> Kind:
    with open_bytes(path) as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return "parquet"
    if magic == b"PK\x03\x04":
        return "xlsx"
    if magic == b"\xd0\xcf\x11\xe0":
        raise BenchlakeError(f"{path} is an old or password-protected workbook. Save it as xlsx or CSV.")
    start = read_start(path).lstrip("\ufeff \t\r\n")
    suffix = table_suffix(path)
    if re.match(r"\[\s*[{\]]", start) or (suffix == ".json" and start.startswith("[")):
        return "array"
    if re.match(r'\{\s*["}]', start) or suffix in _JSON_SUFFIXES:
        return "objects" if _is_indented(path, start) else "jsonl"
    return "csv"


def _is_indented(path: Path, start: str) -> bool:
    """Whether the first object runs over several lines. A broken first line of JSON Lines does not count."""
    if not start.startswith("{"):
        return False
    lines = list(islice((line.strip() for line in read_lines(path) if line.strip()), 2))
    if lines[0] == "{":
        return True
    return lines[0].endswith(("[", "{")) or (lines[0].endswith(",") and lines[-1].startswith('"'))
