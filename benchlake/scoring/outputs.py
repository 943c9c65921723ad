"""What every scorer does before it looks at an answer."""

import unicodedata

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, compact_json
from benchlake.scoring.formats.reasoning import without_reasoning
from benchlake.scoring.strict_json import NotJson, parse_object
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case

CONTEXT_OVERFLOW = "context_overflow"
"""The finish reason of a prompt that did not fit the context."""


def was_blocked(output: Output) -> bool:
    """Whether the prompt was too long, or the server's filter blocked it or its reply."""
    return output.fault is not None and output.finish_reason in (CONTEXT_OVERFLOW, "content_filter")


def unfinished(output: Output) -> str | None:
    """The failure of an output whose generation did not finish. It comes before any other failure."""
    if output.fault:
        return output.fault
    return "truncated" if output.is_truncated else None


def usable_text(output: Output) -> str:
    return "" if output.fault else output.text or ""


def answer_text(output: Output) -> str:
    return without_reasoning(usable_text(output))


def scalar_gold(case: Case, scorer: str) -> str:
    """A target that is one text, number or boolean, as text."""
    if isinstance(case.target, dict | list):
        raise BenchlakeError(
            f"The target of case {case.id!r} is a JSON object or list, and the {scorer} scorer compares "
            "text. Write the target as text, or use --scorer json for objects, or --scorer text for a list "
            "of accepted answers."
        )
    text = (case.target if isinstance(case.target, str) else compact_json(case.target)).strip()
    if case.target is None or not text:
        raise BenchlakeError(
            f"The target of case {case.id!r} is empty, so a model that says nothing would pass. Give it one."
        )
    return unicodedata.normalize("NFC", text)


def gold_answer(case: Case, scorer: str) -> str:
    """The gold without a reasoning block, which training data often has and a reply loses before scoring."""
    gold = scalar_gold(case, scorer)
    return without_reasoning(gold) or gold


def read_object(output: Output) -> tuple[dict[str, Json] | None, str | None]:
    """The output as a strict JSON object, or else None and the reason in a sentence."""
    if output.fault:
        return None, None
    try:
        return parse_object(output.text or ""), None
    except NotJson as error:
        return None, f"The output is not one JSON object: {error}."
