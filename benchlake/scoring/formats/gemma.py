"""Gemma's `call:name{key:value}` between markers. FunctionGemma and Gemma 4 differ only in the markers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from benchlake.hashing import Json
from benchlake.scoring.formats.call import MalformedCall, ToolCall, expect, read_json, skip_space
from benchlake.scoring.strict_json import MAX_DEPTH, NotJson, normalise
from benchlake.suites.case import Tool

_HEAD = re.compile(r"\s*+call:([^\s{<]++)\s*+(?=\{)")
_WORD = re.compile(r"[^\s,:<\[\]{}]++")


class Markers(NamedTuple):
    start: str
    end: str
    quote: str
    response: str
    """The model hands over to the tool with this. Left running, it goes on to invent the tool's reply."""


FUNCTION_GEMMA = Markers(
    "<start_function_call>", "<end_function_call>", "<escape>", "<start_function_response>"
)
GEMMA_4 = Markers("<|tool_call>", "<tool_call|>", '<|"|>', "<|tool_response>")


def parse_gemma(markers: Markers, text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    text = text.partition(markers.response)[0]
    calls = []
    position = 0
    while (start := text.find(markers.start, position)) >= 0:
        head = _HEAD.match(text, start + len(markers.start))
        if head is None:
            raise MalformedCall(f"call:NAME{{...}} is expected after {markers.start}")
        arguments, position = _value(text, head.end(), 1, markers.quote)
        position = expect(text, position, markers.end)
        try:
            calls.append(ToolCall(normalise(head[1]), normalise(arguments)))
        except NotJson as error:
            raise MalformedCall(str(error)) from None
    return calls


def _value(text: str, position: int, depth: int, quote: str) -> tuple[Json, int]:
    if text.startswith(("{", "["), position):
        return _collection(text, position, depth, quote)
    is_string = text.startswith(quote, position)
    word, position = _string_or_word(text, position, quote)
    value = word if is_string else read_json(word)
    if isinstance(value, str) and not is_string:
        raise MalformedCall(f"a string must stand between {quote} markers")
    return value, position


def _collection(text: str, position: int, depth: int, quote: str) -> tuple[Json, int]:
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
            key, position = _string_or_word(text, position, quote)
            keys.append(key)
            position = expect(text, position, ":")
        value, position = _value(text, position, depth + 1, quote)
        values.append(value)
    if len(set(keys)) < len(keys):
        raise MalformedCall("a key is repeated")
    return values if closer == "]" else dict(zip(keys, values, strict=True)), skip_space(text, position + 1)


def _string_or_word(text: str, position: int, quote: str) -> tuple[str, int]:
    if text.startswith(quote, position):
        end = text.find(quote, position + len(quote))
        if end >= 0:
            return text[position + len(quote) : end], skip_space(text, end + len(quote))
    elif word := _WORD.match(text, position):
        return word[0], skip_space(text, word.end())
    raise MalformedCall(f"a value is expected at character {position + 1}")
