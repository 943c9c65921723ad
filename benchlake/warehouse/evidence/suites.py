"""Suites in the lake."""

import dataclasses
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from benchlake.errors import BenchlakeError, first_few
from benchlake.hashing import compact_json, from_fields, sha256_json
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.suites.sealing import Seal
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.names import check_name
from benchlake.warehouse.store.catalogue import Stored
from benchlake.warehouse.store.record import StoredFile
from benchlake.warehouse.store.tables import CASES, tag_rows, tags_of

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, slots=True)
class StoredSuite(Stored):
    @property
    def sha256(self) -> str:
        return str(self.entry.facts["sha256"])

    @property
    def n(self) -> int:
        return int(self.entry.facts["n"])

    @property
    def facts(self) -> SuiteFacts:
        return from_fields(SuiteFacts, self.entry.facts["suite"])


def list_suites(context: Context) -> list[StoredSuite]:
    return [StoredSuite(entry) for entry in context.lake.entries("suite") if entry.heads]


def find_suite(context: Context, reference: str) -> StoredSuite:
    entry = context.lake.catalogue().find("suite", reference)
    entry.require_sound()
    return StoredSuite(entry)


def prepare_suite(context: Context, suite: Suite) -> Suite:
    """The suite as it would be stored: checked and normalised by its scorer."""
    check_name("suite", suite.name)
    if not suite.cases:
        raise BenchlakeError(f"The suite {suite.name!r} has no cases.")
    if repeated := [key for key, count in Counter(case.id for case in suite.cases).items() if count > 1]:
        raise BenchlakeError(
            f"The suite {suite.name!r} repeats the ids {first_few(repeated)}. Make each unique."
        )
    prepare = context.task(suite.facts.scorer).prepare
    return Suite(suite.name, [prepare(case) for case in suite.cases], suite.facts)


def store_suite(context: Context, suite: Suite) -> StoredSuite:
    """Add a suite. Adding it again changes nothing, except to put back a private file that a clone lacks."""
    suite = prepare_suite(context, suite)
    facts, lake = suite.facts, context.lake
    suite_id = sha256_json([suite.name, suite.sha256, facts.scorer, facts.disclosure])[:16]
    stored = list_suites(context)
    existing = next((other for other in stored if other.id == suite_id), None)
    if existing and not existing.entry.problem and _whole_file(context, existing):
        return _with_new_facts(context, existing, facts)
    if existing is None:
        _refuse_conflicts(suite, stored)
    with lake.transaction():
        files = lake.write_table(CASES, suite_id, _case_rows(suite_id, suite), facts.disclosure)
        if existing and set(files) == set(existing.entry.files):
            return find_suite(context, suite_id)
        record = {"name": suite.name, "sha256": suite.sha256, "n": len(suite.cases)}
        return StoredSuite(
            lake.create("suite", {**record, "suite": dataclasses.asdict(facts)}, files, suite_id)
        )


def load_suite(context: Context, stored: StoredSuite) -> Suite:
    """The cases with their real ids and gold."""
    tools: dict[str, Any] = {}
    cases = [_case(row, tools) for row in _whole_frame(context, stored).iter_rows(named=True)]
    return Suite(stored.entry.facts["name"], cases, stored.facts)


def load_case_ids(context: Context, stored: StoredSuite) -> list[str]:
    """The real ids alone, in order."""
    frame = _whole_frame(context, stored, ["source_id", "case_id"])
    return frame["source_id"].fill_null(frame["case_id"]).to_list()


def has_cases(context: Context, stored: StoredSuite) -> bool:
    return _whole_file(context, stored) is not None


def _whole_frame(context: Context, stored: StoredSuite, columns: list[str] | None = None) -> "pl.DataFrame":
    stored.entry.require_sound()
    file = _whole_file(context, stored)
    if file is None:
        raise BenchlakeError(
            f"The cases of {stored.name!r} are private, and this copy of the lake lacks them. "
            "Add the suite again from its source, under the same name, or copy the lake's private part here."
        )
    return context.lake.read_table(file, columns)


def _whole_file(context: Context, stored: StoredSuite) -> StoredFile | None:
    is_private = stored.facts.disclosure != "open"
    files = (
        file for record in stored.entry.history for file in record.files if file.is_private == is_private
    )
    return next((file for file in files if context.lake.holds(file)), None)


def _with_new_facts(context: Context, stored: StoredSuite, facts: SuiteFacts) -> StoredSuite:
    """A licence, or that the cases are synthetic, can be stated after the suite was added."""
    stated = {"licence": facts.licence, "is_synthetic": facts.is_synthetic}
    known = stored.entry.facts["suite"]
    merged = {**known, **{key: value for key, value in stated.items() if value is not None}}
    if merged == known:
        return stored
    return StoredSuite(context.lake.amend(stored.entry, "describe", facts={"suite": merged}))


def _refuse_conflicts(suite: Suite, stored: list[StoredSuite]) -> None:
    for other in stored:
        is_same = other.sha256 == suite.sha256
        if is_same and other.facts.disclosure != suite.facts.disclosure:
            raise BenchlakeError(
                f"These cases are already in the lake as {other.name!r}, with the disclosure level "
                f"{other.facts.disclosure!r}, and cases can have only one. If that was a mistake, "
                "`benchlake purge --suite` deletes the suite."
            )
        if other.entry.facts["name"] == suite.name:
            difference = f"the scorer {other.facts.scorer!r}" if is_same else "other cases"
            raise BenchlakeError(
                f"A suite named {suite.name!r} exists, with {difference}. Runs cite it, so it never changes: "
                "choose another name, or delete it with `benchlake purge --suite`."
            )


def _case_rows(suite_id: str, suite: Suite) -> Iterator[dict[str, Any]]:
    seal = Seal(suite)
    for case in suite.cases:
        yield {
            "suite_id": suite_id,
            "case_id": seal.case_id(case.id),
            "family": seal.family(case.family),
            "scenario": case.scenario,
            "tags": tag_rows(case.tags),
            "messages": compact_json(case.messages),
            "tools": compact_json(case.tools) if case.tools else None,
            "target": compact_json(case.target),
            "source_id": case.id if seal.is_sealed else None,
            "source_family": case.family if seal.is_sealed else None,
        }


def _case(row: Mapping[str, Any], tools: dict[str, Any]) -> Case:
    """`tools` holds the tool lists met so far: most suites offer the same one to every case."""
    if row["tools"] and row["tools"] not in tools:
        tools[row["tools"]] = json.loads(row["tools"])
    is_sealed = row["source_id"] is not None
    return Case(
        id=row["source_id"] if is_sealed else row["case_id"],
        messages=json.loads(row["messages"]),
        target=json.loads(row["target"]),
        tools=tools[row["tools"]] if row["tools"] else (),
        family=row["source_family"] if is_sealed else row["family"],
        scenario=row["scenario"],
        tags=tags_of(row["tags"]),
    )
