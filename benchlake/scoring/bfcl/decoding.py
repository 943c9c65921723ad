"""From a raw output to calls, by BFCL's rules for the formats that it defines.

These are looser than the strict parsers in some ways (repeated keys, positional arguments) and tighter
in others (a newline inside each tag). The strict parsers serve the formats that BFCL leaves open.
"""

import json
from collections.abc import Callable
from typing import Any

from benchlake.scoring.bfcl.python_text import python_calls, python_literal
from benchlake.scoring.bfcl.source_text import source_calls
from benchlake.scoring.formats.call import MAX_REPLY, MalformedCall, ToolCall, checked_call
from benchlake.scoring.formats.registry import FORMATS, has_structured_calls
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Tool

OWN_RULES = ("python", "hermes", "json", "llama3", "openai")
"""The formats that BFCL's makers decode."""


def decode(
    output: Output,
    call_format: str,
    version: str = "v4",
    language: str = "python",
    tools: Callable[[], list[Tool]] = list,
    keeps_reasoning: bool = False,
) -> list[ToolCall]:
    """The calls in an output; any error raises MalformedCall, which BFCL counts as no call."""
    is_structured = has_structured_calls(output)
    text = (output.tool_calls if is_structured else output.text) or ""
    if not is_structured and not keeps_reasoning:
        for closer in ("</think>", "[/THINK]"):
            text = text.rpartition(closer)[2]
    if len(text) > MAX_REPLY:
        raise MalformedCall(f"it is longer than {MAX_REPLY:,} characters")
    if is_structured:
        return [_structured(item) for item in _as_list(_loads(text))]
    match call_format:
        case "python":
            return python_calls(text, version) if language == "python" else source_calls(text, language)
        case "hermes":
            return _hermes(text, version)
        case "json":
            return [_named(item, "arguments") for item in _json_list(text)]
        case "llama3":
            text = text.replace("<|python_tag|>", "")
            items = map(_loads, text.split(";")) if ";" in text else _as_list(python_literal(text))
            return [_named(item, "parameters") for item in items]
    return FORMATS[call_format].parse(text, tools() if call_format in ("qwen-xml", "minicpm5") else ())


def _structured(item: Any) -> ToolCall:
    """One of OpenAI's `tool_calls`, or a result file's `{name: arguments}`."""
    if not isinstance(item, dict) or not item:
        raise MalformedCall("a call is not an object")
    function = item.get("function")
    if isinstance(function, dict) and "name" in function and (len(item) > 1 or "arguments" in function):
        name, arguments = function["name"], function.get("arguments")
    else:
        name, arguments = next(iter(item.items()))
    return checked_call(name, _loads(arguments) if isinstance(arguments, str) else arguments)


def _hermes(text: str, version: str) -> list[ToolCall]:
    calls = []
    position = 0
    while (start := text.find("<tool_call>\n", position)) >= 0:
        start += len("<tool_call>\n")
        if (position := text.find("\n</tool_call>", start)) < 0:
            break
        try:
            item = _loads(text[start:position])
        except MalformedCall:
            if version == "v3":
                raise
            continue
        calls.append(_named(item, "arguments"))
    return calls


def _json_list(text: str) -> list[Any]:
    try:
        return _as_list(_loads(text))
    except MalformedCall:
        return [_loads(part.strip()) for part in text.split(";")]


def _named(item: Any, arguments_key: str) -> ToolCall:
    if not isinstance(item, dict):
        raise MalformedCall("a call is not an object")
    return checked_call(item.get("name"), item.get(arguments_key))


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _loads(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise MalformedCall("a call is not JSON") from None
