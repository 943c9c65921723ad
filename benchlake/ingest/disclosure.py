"""Keeping private cases private: in the suites that an import makes, and in what it prints."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import get_args

from benchlake.errors import BenchlakeError, first_few
from benchlake.hashing import Json, canonical_json
from benchlake.suites.case import Case, Disclosure, Suite
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import has_cases, list_suites, load_suite, prepare_suite


def privacy(level: Disclosure) -> int:
    """The higher, the less is published."""
    return get_args(Disclosure).index(level)


def quoted_ids(ids: Collection[str], level: Disclosure) -> str:
    """The first few ids, to follow their count in a message. A sealed suite's are secret."""
    return "" if level == "sealed" else f": {first_few(ids)}"


def refuse_exposure(context: Context, suite: Suite) -> None:
    """Refuse a new suite that would publish cases which the lake keeps more private."""
    for stored in list_suites(context):
        level = stored.facts.disclosure
        if privacy(level) <= privacy(suite.facts.disclosure) or not has_cases(context, stored):
            continue
        cases = prepare_suite(context, suite).cases
        if shared := _count_shared(cases, load_suite(context, stored).cases):
            raise BenchlakeError(
                f"{shared:,} of the {len(cases):,} cases of {suite.name!r} are in {stored.name!r}, whose "
                f"level is {level!r}, and this import would publish them. Score them against that suite "
                f"with --suite {stored.name}, or give --disclosure {level}."
            )


def _count_shared(cases: Sequence[Case], held: Sequence[Case]) -> int:
    requests = {_plain(_request(case)) for case in held} - {""}
    shared = sum(any(_plain(text) in requests for text in _readings(case)) for case in cases)
    # A table with no requests still gives away gold. Ids alone prove nothing, as many suites count from 1.
    golds = {case.id: case.target for case in held}
    same = [golds[case.id] == case.target for case in cases if not case.messages and case.id in golds]
    return max(shared, len(same) if all(same) else 0)


def _request(case: Case) -> str:
    turns = (message.get("content") for message in case.messages if message.get("role") == "user")
    return " ".join(turn if isinstance(turn, str) else canonical_json(turn) for turn in turns)


def _readings(case: Case) -> Iterator[str]:
    """Where a source puts the request: as it is, as the id, above its choices, or in an lm-eval document."""
    text = _request(case) if case.messages else case.id
    yield from (text, text.partition("\n\nA) ")[0])
    document: Json = None
    with suppress(ValueError, RecursionError):
        document = json.loads(text)
    if isinstance(document, dict):
        yield from (value for value in document.values() if isinstance(value, str))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
