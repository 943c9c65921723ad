"""The formats whose calls are JSON: Hermes, Llama 3, Mistral, Granite, plain lists and OpenAI's."""

import re
from collections.abc import Sequence

from benchlake.scoring.formats.call import (
    MalformedCall,
    ToolCall,
    checked_call,
    expect,
    named_calls,
    read_json,
    read_json_at,
    skip_space,
    unfenced,
)
from benchlake.suites.case import Tool

_NAME_KEY = re.compile(r"""["']name["']\s*+:""")
_ARGUMENTS_KEY = re.compile(r"""["'](?:arguments|parameters)["']\s*+:""")
_OPENS_OBJECT = re.compile(r"""(?:\[\s*+)?\{\s*+["']""")
_MISTRAL_HEAD = re.compile(r"([^\s\[{]++)(?:\[CALL_ID\][^\s\[{]++)?\s*+(?:\[ARGS\])?")


def parse_hermes(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    """`<tool_call>` blocks amid any text. A block holds one call, or a list of them as SmolLM2 writes."""
    calls: list[ToolCall] = []
    position = 0
    while (start := text.find("<tool_call>", position)) >= 0:
        value, position = read_json_at(text, start + len("<tool_call>"))
        position = expect(text, position, "</tool_call>")
        calls += named_calls(value, "arguments")
    if "</tool_call>" in text[position:]:
        raise MalformedCall("</tool_call> closes nothing")
    return calls


def parse_llama3(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    """One object of `name` and `parameters`, or several joined by `;`."""
    _, tag, tagged = text.partition("<|python_tag|>")
    text = unfenced(tagged if tag else text)
    if not tag and not _tries_json(text):
        return []
    calls: list[ToolCall] = []
    position = 0
    while not calls or position < len(text):
        value, position = read_json_at(text, position)
        calls += named_calls(value or None, "parameters")
        if position < len(text):
            position = expect(text, position, ";")
    return calls


def parse_mistral(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    """`[TOOL_CALLS]` before a JSON list, or, in later models, before each `name[ARGS]{...}`."""
    calls: list[ToolCall] = []
    position = 0
    while (start := text.find("[TOOL_CALLS]", position)) >= 0:
        position = skip_space(text, start + len("[TOOL_CALLS]"))
        head = _MISTRAL_HEAD.match(text, position)
        value, position = read_json_at(text, head.end() if head else position)
        calls += [checked_call(head[1], value)] if head else named_calls(value, "arguments")
    return calls


def parse_granite(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    """`<|tool_call|>` before a JSON list, with no closing marker."""
    calls: list[ToolCall] = []
    position = 0
    while (start := text.find("<|tool_call|>", position)) >= 0:
        value, position = read_json_at(text, start + len("<|tool_call|>"))
        calls += named_calls(value, "arguments")
    return calls


def parse_json_list(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    """The whole reply is a list of `name` and `arguments` objects, or one such object."""
    text = unfenced(text)
    return named_calls(read_json(text), "arguments") if _tries_json(text) else []


def parse_openai(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    """The JSON text of a message's `tool_calls`, or of a whole message that has them."""
    if not _tries_json(text.strip()):
        return []
    value = read_json(text)
    if isinstance(value, dict) and ("tool_calls" in value or "role" in value):
        value = value.get("tool_calls") or []
    calls = []
    for item in value if isinstance(value, list) else [value]:
        function = item.get("function") if isinstance(item, dict) else None
        if not isinstance(function, dict):
            raise MalformedCall("each of tool_calls must have a function object")
        arguments = function.get("arguments")
        if isinstance(arguments, str):
            # Some servers stream no argument text at all for a function that takes none.
            arguments = read_json(arguments or "{}")
        calls.append(checked_call(function.get("name"), arguments))
    return calls


def _tries_json(text: str) -> bool:
    """These formats have no marker, so a reply counts as an attempt if it has the look of a call."""
    return bool(_OPENS_OBJECT.match(text) or (_NAME_KEY.search(text) and _ARGUMENTS_KEY.search(text)))
