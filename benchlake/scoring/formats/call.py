"""What every format's parser returns, and the reading of JSON that they share."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchlake.hashing import Json
from benchlake.scoring.strict_json import NotJson, parse_json
from benchlake.suites.case import Tool

MAX_REPLY = 200_000
"""Characters, once reasoning is set aside. No parser looks at a longer reply."""

_STRING_OR_BRACKET = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[][{}]', re.DOTALL)
_SPACE = re.compile(r"\s*")
_FENCE = re.compile(r"```[a-z_]*\n(.*)```", re.DOTALL)


class MalformedCall(ValueError):
    """The reply tries to make a call and breaks its format. The message is a clause that says how."""


class ToolCall(NamedTuple):
    name: str
    arguments: dict[str, Json]


class CallFormat(NamedTuple):
    version: int
    parse: Callable[[str, Sequence[Tool]], list[ToolCall]]
    """Gives no calls for a reply in plain words, and raises MalformedCall for a broken attempt."""
    markers: tuple[str, ...] = ()


def read_json(text: str) -> Json:
    try:
        return parse_json(text)
    except NotJson as error:
        raise MalformedCall(f"a call is not strict JSON: {error}") from None


def read_json_at(text: str, start: int) -> tuple[Json, int]:
    """The object or list that follows `start`, and the position of whatever comes after it."""
    start = skip_space(text, start)
    end = closing_bracket(text, start) if text.startswith(("{", "["), start) else None
    if end is None:
        raise MalformedCall("a call is not a complete JSON object")
    return read_json(text[start:end]), skip_space(text, end)


def closing_bracket(text: str, start: int) -> int | None:
    """The position just past the bracket that balances the one at `start`. Strings hide their brackets."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        first = text[token.start()]
        depth += (first in "[{") - (first in "]}")
        if depth == 0:
            return token.end()
    return None


def named_calls(value: Json, arguments_key: str) -> list[ToolCall]:
    """Read one `{"name": ..., arguments_key: {...}}` object, or a list of them."""
    calls = []
    for item in value if isinstance(value, list) else [value]:
        # Models copy `id` and `type` from the API's shape. They say nothing about the call.
        if not isinstance(item, dict) or item.keys() - {"id", "type"} != {"name", arguments_key}:
            raise MalformedCall(f"a call must be an object with the keys name and {arguments_key}")
        calls.append(checked_call(item["name"], item[arguments_key]))
    return calls


def checked_call(name: Json, arguments: Json) -> ToolCall:
    if not isinstance(name, str) or not name or not isinstance(arguments, dict):
        raise MalformedCall("a call needs a name that is text and arguments that are an object")
    return ToolCall(name, arguments)


def expect(text: str, position: int, marker: str) -> int:
    """Step over a marker that must come next, and the space around it."""
    position = skip_space(text, position)
    if not text.startswith(marker, position):
        raise MalformedCall(f"{marker} is expected at character {position + 1}")
    return skip_space(text, position + len(marker))


def skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def unfenced(text: str) -> str:
    """A reply without the one code fence that may enclose all of it."""
    text = text.strip()
    match = _FENCE.fullmatch(text)
    return match[1].strip() if match else text
