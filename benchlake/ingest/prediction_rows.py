"""Rows of a predictions table as outputs, and the refusals that keep the denominator whole."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from benchlake.console import note
from benchlake.errors import BenchlakeError, first_few, suggest
from benchlake.hashing import Json
from benchlake.ingest.cases import read_tags
from benchlake.ingest.columns import (
    NO_VALUE,
    PREDICTION_FIELDS,
    CellError,
    is_blank,
    missing_field,
    read_count,
    read_flag,
    read_label,
    read_number,
)
from benchlake.ingest.disclosure import quoted_ids
from benchlake.ingest.files.tables import Row, Table
from benchlake.ingest.importer import ImportOptions
from benchlake.ingest.redaction import redact_text
from benchlake.scoring.verdict import Fault, Output
from benchlake.suites.case import Disclosure

ALIASES = {"prediction_raw": "output", "generation_failure": "error"}

_NO_TAGS: Mapping[str, str] = {}
_NO_ERROR = {*NO_VALUE, "false", "0"}
_FAULTS: Mapping[str, Fault] = {"missing": "missing", "infrastructure": "infrastructure"}


class OutputReader:
    def __init__(self, table: Table, options: ImportOptions, also_known: Collection[str] = ()) -> None:
        self._table = table
        self._options = options
        self._known = frozenset([*PREDICTION_FIELDS, *ALIASES, *also_known])
        self._extra: dict[str, int] = {}

    def read(self, number: int, row: Row) -> Output:
        try:
            tags = _NO_TAGS
            if not self._known.issuperset(row):
                for name in row:
                    if name not in self._known:
                        self._extra.setdefault(name, number)
                if self._options.extra_as_tags:
                    tags = read_tags(row, self._known)
            return _output(row, tags)
        except CellError as error:
            raise BenchlakeError(f"{self._table.place(number)}: {error}.") from None

    def check_extra_fields(self) -> None:
        """Refuse fields that would be lost, unless `--map` has said which columns matter."""
        if not self._extra or self._options.extra_as_tags:
            return
        names = first_few(self._extra, 8)
        if self._options.mapping:
            note(f"{self._table.path.name}: left out {names}. --extra-as-tags keeps such columns.")
            return
        first, number = next(iter(self._extra.items()))
        hint = suggest(first, PREDICTION_FIELDS)
        raise BenchlakeError(
            f"{self._table.place(number)}: {_counted(len(self._extra), 'unsupported field')}: {names}."
            f"{hint if 'Did you' in hint else ''} Remove such fields, or keep them with --extra-as-tags."
        )


def _output(row: Row, tags: Mapping[str, str]) -> Output:
    for alias, name in ALIASES.items():
        if alias in row:
            if not is_blank(row.get(name)) and not is_blank(row[alias]) and row[name] != row[alias]:
                raise CellError(f"{name!r} and {alias!r} are one field, and they differ. Keep one")
            if is_blank(row.get(name)):
                row[name] = row[alias]
    if "id" not in row:
        raise missing_field("id", row)
    if (case_id := read_label(row["id"], "id")) is None:
        raise CellError("'id' is empty. Give each prediction the id of its case")
    error = _error(row.get("error"))
    if "output" not in row and error is None:
        raise missing_field("output", row)
    text = _text(row.get("output"))
    if error is None and len(row) == 2:
        return Output(case_id, text, tags=tags)
    calls = _text(row.get("tool_calls")) or ""
    return Output(
        case_id,
        text,
        trial=read_count(row.get("trial"), "trial") or 0,
        finish_reason="length" if read_flag(row.get("truncated"), "truncated") else None,
        fault=None if error is None else _FAULTS.get(error, "generation"),
        error=error,
        tool_calls=None if calls.strip().lower() in NO_VALUE else calls,
        prompt_tokens=read_count(row.get("prompt_tokens"), "prompt_tokens"),
        generated_tokens=read_count(row.get("generated_tokens"), "generated_tokens"),
        latency_ms=read_number(row.get("latency_ms"), "latency_ms"),
        tags=tags,
    )


def _text(cell: Json) -> str | None:
    """Text as it is. A value that was already parsed goes back to JSON."""
    if isinstance(cell, str):
        return cell
    return None if is_blank(cell) else json.dumps(cell, ensure_ascii=False, separators=(",", ":"))


def _error(cell: Json) -> str | None:
    if not cell:
        return None
    text = _text(cell) or ""
    return None if text.strip().lower() in _NO_ERROR else redact_text(text)


def check_coverage(
    table: Table,
    suite: str,
    level: Disclosure,
    ids: Collection[str],
    outputs: Sequence[Output],
    allow_missing: bool,
) -> tuple[list[Output], int]:
    """Refuse repeated, unknown and missing ids. Gives the outputs, with trials from 0, and their trials."""
    numbers = sorted({output.trial for output in outputs})
    first, trials = numbers[0], len(numbers)
    if first > 1 or numbers[-1] - first >= trials:
        raise BenchlakeError(
            f"{table.path}: the trials are numbered {first_few(numbers, 8)}. "
            "Number them from 0 or 1, with no gap."
        )
    seen: list[set[str]] = [set() for _ in numbers]
    repeated: dict[str, None] = {}
    for output in outputs:
        if output.case_id in seen[output.trial - first]:
            repeated[output.case_id] = None
        seen[output.trial - first].add(output.case_id)
    known = set(ids)
    unknown = sorted({case_id for trial in seen for case_id in trial - known})
    missing = sum(len(known) - len(trial & known) for trial in seen)
    problems = []
    if repeated:
        problems.append(
            f"{_counted(len(repeated), 'repeated id')}{quoted_ids(repeated, level)}. "
            "Keep one row for each, or number the repeats in a 'trial' field."
        )
    if unknown:
        hint = None if level == "sealed" else _lost_zeros(unknown, known)
        problems.append(
            f"{_counted(len(unknown), 'unknown id')}, not in the suite {suite!r}"
            f"{quoted_ids(unknown, level)}. {hint or 'Check --suite, or remove such rows.'}"
        )
    if missing and not allow_missing:
        absent = sorted(case_id for case_id in known if not all(case_id in trial for trial in seen))
        problems.append(
            f"{_counted(len(absent), 'missing id')}, of {len(known):,} in the suite {suite!r}"
            f"{f' with {trials} trials each' if trials > 1 else ''}{quoted_ids(absent, level)}. "
            "Add the rows, or count them as wrong with --missing-as-wrong."
        )
    if problems:
        raise BenchlakeError(f"{table.path} has {' It also has '.join(problems)}")
    return [replace(o, trial=o.trial - 1) if first else o for o in outputs], trials


def _lost_zeros(unknown: Sequence[str], known: Collection[str]) -> str | None:
    padded = {case_id.lstrip("0"): case_id for case_id in known if case_id.startswith("0")}
    for case_id in islice(unknown, 100):
        if case_id in padded:
            return f"The suite has {padded[case_id]!r}: ids are text, so save that column as text."
    return None


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
