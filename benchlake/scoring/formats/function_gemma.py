"""FunctionGemma: `call:name{key:value}` between markers, with each string between two `<escape>`s."""

import re
from collections.abc import Sequence

from benchlake.hashing import Json
from benchlake.scoring.formats.call import MalformedCall, ToolCall, expect, read_json, skip_space
from benchlake.scoring.strict_json import MAX_DEPTH, NotJson, normalise
from benchlake.suites.case import Tool

_START, _END, _QUOTE = "<start_function_call>", "<end_function_call>", "<escape>"
_HEAD = re.compile(r"\s*+call:([^\s{<]++)\s*+(?=\{)")
_WORD = re.compile(r"[^\s,:<\[\]{}]++")


def parse_function_gemma(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    # The model hands over to the tool with this marker. Left running, it goes on to invent the tool's reply.
    text = text.partition("<start_function_response>")[0]
    calls = []
    position = 0
    while (start := text.find(_START, position)) >= 0:
        head = _HEAD.match(text, start + len(_START))
        if head is None:
            raise MalformedCall(f"call:NAME{{...}} is expected after {_START}")
        arguments, position = _value(text, head.end(), 1)
        position = expect(text, position, _END)
        try:
            calls.append(ToolCall(normalise(head[1]), normalise(arguments)))
        except NotJson as error:
            raise MalformedCall(str(error)) from None
    return calls


def _value(text: str, position: int, depth: int) -> tuple[Json, int]:
    if text.startswith(("{", "["), position):
        return _collection(text, position, depth)
    is_string = text.startswith(_QUOTE, position)
    word, position = _string_or_word(text, position)
    value = word if is_string else read_json(word)
    if isinstance(value, str) and not is_string:
        raise MalformedCall(f"a string must stand between {_QUOTE} markers")
    return value, position


def _collection(text: str, position: int, depth: int) -> tuple[Json, int]:
    if depth > MAX_DEPTH:
        raise MalformedCall(f"it nests deeper than {MAX_DEPTH} levels")
    closer = "}" if text[position] == "{" else "]"
    position = skip_space(text, position + 1)
    keys: list[str] = []
    values: list[Json] = []
    while not text.startswith(closer, position):
        if values:
            position = expect(text, position, ",")
        if closer == "}":
            key, position = _string_or_word(text, position)
            keys.append(key)
            position = expect(text, position, ":")
        value, position = _value(text, position, depth + 1)
        values.append(value)
    if len(set(keys)) < len(keys):
        raise MalformedCall("a key is repeated")
    return values if closer == "]" else dict(zip(keys, values, strict=True)), skip_space(text, position + 1)


def _string_or_word(text: str, position: int) -> tuple[str, int]:
    if text.startswith(_QUOTE, position):
        end = text.find(_QUOTE, position + len(_QUOTE))
        if end >= 0:
            return text[position + len(_QUOTE) : end], skip_space(text, end + len(_QUOTE))
    elif word := _WORD.match(text, position):
        return word[0], skip_space(text, word.end())
    raise MalformedCall(f"a value is expected at character {position + 1}")
