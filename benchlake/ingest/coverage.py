"""Checking that a run has one output for each case and trial: no repeated, unknown or missing id."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

from benchlake.errors import BenchlakeError, first_few
from benchlake.formatting import plural
from benchlake.ingest.disclosure import quoted_ids
from benchlake.ingest.files.tables import Table
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Disclosure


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
            f"{plural(len(repeated), 'repeated id')}{quoted_ids(repeated, level)}. "
            "Keep one row for each, or number the repeats in a 'trial' field."
        )
    if unknown:
        hint = None if level == "sealed" else _lost_zeros(unknown, known)
        problems.append(
            f"{plural(len(unknown), 'unknown id')}, not in the suite {suite!r}"
            f"{quoted_ids(unknown, level)}. {hint or 'Check the suite, or remove such rows.'}"
        )
    if missing and not allow_missing:
        absent = sorted(case_id for case_id in known if not all(case_id in trial for trial in seen))
        problems.append(
            f"{plural(len(absent), 'missing id')}, of {len(known):,} in the suite {suite!r}"
            f"{f' with {trials} trials each' if trials > 1 else ''}{quoted_ids(absent, level)}. "
            "Add the rows, or count them as wrong with --missing-as-wrong."
        )
    if unknown and missing and len(outputs) == len(known) * trials:
        problems[-1] += " If the rows are in the order of the suite's file, --by-position matches them so."
    if problems:
        raise BenchlakeError(f"{table.path} has {' It also has '.join(problems)}")
    return [replace(o, trial=o.trial - 1) if first else o for o in outputs], trials


def _lost_zeros(unknown: Sequence[str], known: Collection[str]) -> str | None:
    padded = {case_id.lstrip("0"): case_id for case_id in known if case_id.startswith("0")}
    for case_id in islice(unknown, 100):
        if case_id in padded:
            return f"The suite has {padded[case_id]!r}: ids are text, so save that column as text."
    return None
