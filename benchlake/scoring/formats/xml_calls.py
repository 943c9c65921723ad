"""The XML forms of Qwen and MiniCPM5: a function's tag around parameters, whose values are bare text."""

import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

from benchlake.hashing import Json
from benchlake.scoring.formats.call import MalformedCall, ToolCall, expect, skip_space
from benchlake.scoring.formats.python_calls import parse_expression, read_literal
from benchlake.scoring.strict_json import NotJson, normalise, parse_json
from benchlake.suites.case import Tool

_FUNCTION = re.compile(r"<function=([^<>\s]++)>\s*+")
_PARAMETER = re.compile(r"<parameter=([^<>\n]++)>")
_NAMED_FUNCTION = re.compile(r"""<function\s++name=(["'])([^<>"']++)\1\s*+>\s*+""")
_NAMED_PARAMETER = re.compile(r"""<param\s++name=(["'])([^<>"']++)\1\s*+>\s*+""")
_OPENS_NAMED_FUNCTION = re.compile(r"<function\s++name\b")
_CDATA = "<![CDATA["
# Qwen's template prints booleans and null as Python does, so that is how the models learnt them.
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_TYPES = {
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}


def parse_qwen_xml(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    calls = []
    position = 0
    while (start := text.find("<tool_call>", position)) >= 0:
        if "<function=" in text[position:start]:
            raise MalformedCall("a function stands outside <tool_call>")
        call, position = _function(text, skip_space(text, start + len("<tool_call>")), tools)
        position = expect(text, position, "</tool_call>")
        calls.append(call)
    if "<function=" in text[position:]:
        raise MalformedCall("a function stands outside <tool_call>")
    return calls


def _function(text: str, position: int, tools: Sequence[Tool]) -> tuple[ToolCall, int]:
    head = _FUNCTION.match(text, position)
    if head is None:
        raise MalformedCall(f"<function=NAME> is expected at character {position + 1}")
    schemas = _parameter_schemas(head[1], tools)
    arguments: dict[str, Json] = {}
    position = head.end()
    while parameter := _PARAMETER.match(text, position):
        end = text.find("</parameter>", parameter.end())
        if end < 0 or parameter[1] in arguments:
            raise MalformedCall(f"the parameter {parameter[1][:80]!r} is repeated or never closed")
        raw = text[parameter.end() : end].removeprefix("\n").removesuffix("\n")
        arguments[parameter[1]] = _typed(raw, schemas.get(parameter[1]))
        position = expect(text, end, "</parameter>")
    return _normalised(head[1], arguments), expect(text, position, "</function>")


def parse_minicpm5(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    """`<function name="f">` around `<param name="a">` blocks. A value that needs escaping is in CDATA."""
    calls = []
    position = 0
    while start := _OPENS_NAMED_FUNCTION.search(text, position):
        head = _NAMED_FUNCTION.match(text, start.start())
        if head is None:
            raise MalformedCall(f'<function name="NAME"> is expected at character {start.start() + 1}')
        schemas, position = _parameter_schemas(head[2], tools), head.end()
        arguments: dict[str, Json] = {}
        while parameter := _NAMED_PARAMETER.match(text, position):
            name, first = parameter[2], parameter.end()
            is_quoted = text.startswith(_CDATA, first)
            end = text.find("]]>" if is_quoted else "</param>", first)
            if end < 0 or name in arguments:
                raise MalformedCall(f"the parameter {name[:80]!r} is repeated or never closed")
            raw = text[first + len(_CDATA) : end] if is_quoted else text[first:end].rstrip()
            arguments[name] = _typed(_as_json(raw, schemas.get(name)), schemas.get(name))
            position = expect(text, end + len("]]>") * is_quoted, "</param>")
        calls.append(_normalised(head[2], arguments))
        position = expect(text, position, "</function>")
    return calls


def _as_json(raw: str, schema: Json) -> str:
    """A template that prints a list or an object with no filter writes it as Python does."""
    if _declared_types(schema) & {"array", "object"} and not isinstance(_typed(raw, schema), list | dict):
        with suppress(MalformedCall):
            return json.dumps(read_literal(parse_expression(raw)))
    return raw


def _normalised(name: str, arguments: dict[str, Json]) -> ToolCall:
    try:
        return ToolCall(unicodedata.normalize("NFC", name), normalise(arguments))
    except NotJson as error:
        raise MalformedCall(str(error)) from None


def _parameter_schemas(name: str, tools: Sequence[Tool]) -> dict[str, Json]:
    for tool in tools:
        if tool["function"]["name"] == name:
            return dict((tool["function"].get("parameters") or {}).get("properties", {}))
    return {}


def _typed(raw: str, schema: Json) -> Json:
    """The text cannot say whether `7` is a number or a string, so the parameter's schema does."""
    try:
        value = parse_json(_PYTHON_WORDS.get(raw.strip(), raw))
    except NotJson:
        return raw
    declared = _declared_types(schema)
    is_text = isinstance(value, str) or ("string" in declared and not declared & _TYPES[type(value)])
    return raw if is_text else value


def _declared_types(schema: Json) -> set[str]:
    if not isinstance(schema, dict):
        return set()
    declared = schema.get("type", [])
    types = {declared} if isinstance(declared, str) else set(declared)
    if any(isinstance(choice, str) for choice in schema.get("enum", ())):
        types.add("string")
    return types.union(*map(_declared_types, [*schema.get("anyOf", ()), *schema.get("oneOf", ())]))
