"""Refusing to store what would make a private case public. A level protects content, whatever its name."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from benchlake.console import warn
from benchlake.errors import BenchlakeError, first_few
from benchlake.hashing import Json
from benchlake.suites.case import Case, Disclosure, Suite, privacy
from benchlake.warehouse.evidence.case_rows import whole_file
from benchlake.warehouse.evidence.private_cases import (
    Found,
    PrivateCases,
    PrivateSuite,
    cases_above,
    published,
    suites_above,
)
from benchlake.warehouse.store.catalogue import Entry
from benchlake.warehouse.store.lake import Lake
from benchlake.warehouse.store.tables import OUTPUTS

if TYPE_CHECKING:
    import polars as pl


def refuse_private_text(lake: Lake, texts: Iterable[Json], level: Disclosure, subject: str) -> None:
    """Refuse texts that quote a case which is more private than `level`, the level where they will be stored.

    Each text is a string, or a JSON value that holds strings. `subject` starts the message, as in
    "The system prompt".
    """
    texts = [text for text in texts if text]
    if texts and (private := cases_above(lake, level)) and (found := private.in_texts(texts)):
        raise BenchlakeError(
            f"{subject} quotes {describe(found)}, and would be stored at the level {level!r}. Take those "
            "cases out of it, and draw any examples from an open suite."
        )


def refuse_private_cases(lake: Lake, suite: Suite) -> None:
    """Refuse a new suite that holds more private cases, or whose own cases are already more public."""
    level = suite.facts.disclosure
    if (private := cases_above(lake, level)) and (found := private.in_cases(suite.cases)):
        name = found.suite.name
        raise BenchlakeError(
            f"The suite {suite.name!r} would publish {describe(found)}"
            f"{_rows([suite.cases[place] for place in found.places])}. Use that suite itself with --suite "
            f"{name} (`run --limit N` takes a sample), add these cases with --disclosure "
            f"{found.suite.level}, or leave them out. If they need not be private, "
            f"`benchlake purge --suite {name}` deletes that suite."
        )
    own = PrivateCases([PrivateSuite(suite.name, level, suite.cases)])
    for each in published(lake) if level != "open" else ():
        entry, its_level = each.entry, each.level
        if privacy(its_level) < privacy(level) and (found := own.in_published(lake, each)):
            raise BenchlakeError(
                f"The suite {suite.name!r} cannot be {level!r}: the {entry.kind} {entry.name!r} already "
                f"holds {len(found.case_ids):,} of its {len(suite.cases):,} cases at the level {its_level!r}"
                f"{_rows([case for case in suite.cases if case.id in found.case_ids])}. Leave those cases "
                f"out, or give --disclosure {its_level}. If nothing was pushed or published yet, "
                f"`{purge_command(entry)}` deletes that {entry.kind}."
            )
    if unchecked := [held.name for held in suites_above(lake, level) if not whole_file(lake, held)]:
        warn(
            f"This copy of the lake lacks the private cases of {first_few(unchecked)}, so {suite.name!r} was "
            "not checked against them. Before you publish, run `benchlake verify` on a copy that has them."
        )


def refuse_private_outputs(lake: Lake, outputs: "pl.DataFrame", level: Disclosure) -> None:
    from benchlake.warehouse.store.parquet import public_form

    if (private := cases_above(lake, level)) and (
        found := private.in_outputs(public_form(outputs, OUTPUTS, level))
    ):
        raise BenchlakeError(
            f"The prompts or outputs of this run would publish {describe(found)}. If the run answers those "
            f"cases, name their suite with --suite {found.suite.name}. Otherwise take them out of the "
            f"prompts, or use a suite whose level is {found.suite.level!r}."
        )


def describe(found: Found) -> str:
    suite = found.suite
    counts = f"{len(found.case_ids):,} of the {len(suite.cases):,} cases"
    return f"{counts} of {suite.name!r}, whose level is {suite.level!r}"


def purge_command(entry: Entry) -> str:
    if entry.kind == "suite":
        return f"benchlake purge --suite {entry.name}"
    # A removed run can share its name with a present one.
    return f"benchlake purge {entry.name if entry.kind == 'run' and not entry.is_removed else entry.id}"


def _rows(cases: Sequence[Case]) -> str:
    """Where the cases stand in their file. Their ids may be those of a sealed suite, so none is quoted."""
    rows = sorted(case.position + 1 for case in cases if case.position is not None)
    return f" ({'rows' if rows[1:] else 'row'} {first_few(rows, 20)} of the file)" if rows else ""
