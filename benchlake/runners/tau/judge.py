"""Check a judge's reply before tau2 reads it.

tau2 passes an episode unless a listed result fails, so a reply that lists too few would pass it. And it takes
only bare JSON, which small models often put in a fence or after their reasoning.
"""

import ast
import json
import re
from collections.abc import Iterator, Sequence

from benchlake.hashing import Json
from benchlake.runners.endpoint.replies import object_of, text_of
from benchlake.suites.case import Message

# tau2 ends its prompt with the assertions, printed as a Python list.
_ASSERTIONS = re.compile(r"expectedOutcomes:\s*(\[.*\])\s*\Z")
_TRAILING_COMMA = re.compile(r",(?=\s*[}\]])")
REMINDER: Message = {
    "role": "user",
    "content": 'Reply with only a JSON object whose "results" has one item for each expected outcome, with '
    '"expectedOutcome", "reasoning" and "metExpectation" (true or false).',
}


def asks_for_verdicts(messages: Sequence[Message]) -> bool:
    return any("metExpectation" in text_of(message.get("content")) for message in messages)


def assertions_in(messages: Sequence[Message]) -> list[str]:
    """Empty where a release of tau2 words its prompt in another way."""
    found = _ASSERTIONS.search(text_of(messages[-1].get("content")))
    try:
        return ast.literal_eval(found[1]) if found else []
    except (SyntaxError, ValueError):
        return []


def read_verdicts(text: str, assertions: Sequence[str]) -> str | None:
    """The reply as tau2 needs it, or None unless it has exactly one verdict for each assertion."""
    # The example in tau2's prompt has a trailing comma, which models copy.
    answer = _TRAILING_COMMA.sub("", text.rpartition("</think>")[2])
    results = [result for value in _json_values(answer) for result in _results(value)]
    verdicts = [str(result.get("metExpectation")).lower() for result in results]
    if not verdicts or len(verdicts) != len(assertions or verdicts) or not set(verdicts) <= {"true", "false"}:
        return None
    named = [text_of(result.get("expectedOutcome")) for result in results]
    if any(named.count(assertion) > assertions.count(assertion) for assertion in assertions):
        return None
    checked = [
        {
            "expectedOutcome": name,
            "reasoning": text_of(result.get("reasoning")),
            "metExpectation": verdict == "true",
        }
        for name, result, verdict in zip(named, results, verdicts, strict=True)
    ]
    return json.dumps({"results": checked})


def _json_values(text: str) -> Iterator[Json]:
    """Each JSON object in the text that is not inside another."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while (start := text.find("{", end)) >= 0:
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            end = start + 1
        else:
            yield value


def _results(value: dict[str, Json]) -> list[dict[str, Json]]:
    """The prompt describes a single result before it shows the list, so models give either."""
    if isinstance(results := value.get("results"), list):
        return [object_of(result) for result in results]
    return [value] if "metExpectation" in value else []
