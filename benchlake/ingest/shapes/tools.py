"""Tools and gold calls as datasets hold them: with Python's types, padded with nulls, or written as text."""

import re
from collections.abc import Sequence
from dataclasses import replace

from benchlake.console import note, warn
from benchlake.hashing import Json, compact_json
from benchlake.ingest.shapes.literals import json_value
from benchlake.scoring.formats.call import MalformedCall
from benchlake.scoring.formats.registry import detect_format, read_calls
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case, Tool

_TYPES = {
    **dict.fromkeys(("str", "string"), "string"),
    **dict.fromkeys(("int", "integer"), "integer"),
    **dict.fromkeys(("float", "number"), "number"),
    **dict.fromkeys(("bool", "boolean"), "boolean"),
    **dict.fromkeys(("list", "tuple", "set", "array"), "array"),
    **dict.fromkeys(("dict", "object"), "object"),
}
_TYPE = re.compile(r"\s*(\w+)(?:\[(.*)\])?")


def with_json_schemas(cases: Sequence[Case], source: str) -> list[Case]:
    """Tools with JSON Schema parameters, and without the nulls with which Arrow pads its objects."""
    distinct = {id(case.tools): case.tools for case in cases}
    is_padded = any(None in _properties(tool).values() for tools in distinct.values() for tool in tools)
    if is_padded := is_padded or any(map(_has_padded_argument, cases)):
        warn(f"{source}: keys whose value is null, as Arrow pads tools and calls with, are read as absent.")
    mended = {
        key: [_with_schema(_without_nulls(tool) if is_padded else tool) for tool in tools]
        for key, tools in distinct.items()
    }
    cases = [replace(case, tools=mended[id(case.tools)]) if case.tools else case for case in cases]
    if not is_padded:
        return cases
    return [replace(c, messages=_without_nulls(c.messages), target=_without_nulls(c.target)) for c in cases]


def with_gold_calls(cases: Sequence[Case], source: str, *, expects_calls: bool) -> Sequence[Case]:
    """Where some golds are calls, read those that are text: as the calls they spell, or else as no call."""
    shapes = [json_value(case.target) if isinstance(case.target, str) else case.target for case in cases]
    if any(isinstance(gold, dict) and "decision" in gold for gold in shapes):
        return cases
    texts = {
        place: Output(case.id, case.target)
        for place, case in enumerate(cases)
        if case.tools and isinstance(case.target, str) and not isinstance(shapes[place], list)
    }
    call_format = detect_format(list(texts.values()))
    read = {place: _calls(output, call_format, cases[place].tools) for place, output in texts.items()}
    has_calls = any(read.values()) or any(_calls_in(gold) for gold in shapes)
    if not texts or not (has_calls or expects_calls):
        return cases
    if n_words := sum(calls == [] for calls in read.values()):
        note(f"{source}: {n_words:,} of {len(cases):,} golds are words, which means that no call is right.")
    return [case if read.get(n) is None else replace(case, target=read[n]) for n, case in enumerate(cases)]


def _calls(gold: Output, call_format: str, tools: Sequence[Tool]) -> list[Json] | None:
    """None for a call that cannot be read, which the scorer then refuses by name."""
    names = {tool["function"]["name"] for tool in tools}
    try:
        calls = read_calls(gold, call_format, tools)
    except MalformedCall:
        return None
    if not calls and any(
        re.search(rf"(?<!\w){re.escape(name)}\s*[({{\"']", gold.text or "") for name in names
    ):
        return None
    return [{"name": call.name, "arguments": call.arguments} for call in calls]


def _calls_in(gold: Json) -> list[Json]:
    items = gold if isinstance(gold, list) else ()
    return [item for item in items if isinstance(item, dict) and {"name", "function", "tool"} & item.keys()]


def _properties(tool: Tool) -> dict[str, Json]:
    parameters = tool["function"].get("parameters")
    properties = parameters.get("properties") if isinstance(parameters, dict) else None
    return properties if isinstance(properties, dict) else {}


def _has_padded_argument(case: Case) -> bool:
    """Whether a gold call gives null for an argument that its tool's schema says cannot be null."""
    for call in _calls_in(case.target):
        arguments = call.get("arguments")
        for name in (
            (n for n, value in arguments.items() if value is None) if isinstance(arguments, dict) else ()
        ):
            schemas = (
                _properties(t).get(name) for t in case.tools if t["function"]["name"] == call.get("name")
            )
            if any(schema and "type" in schema and "null" not in compact_json(schema) for schema in schemas):
                return True
    return False


def _without_nulls(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _with_schema(tool: Tool) -> Tool:
    """xLAM lists parameters in a flat table, with types such as `int, optional` and `List[float]`."""
    table = tool["function"].get("parameters")
    if not (isinstance(table, dict) and table and all(map(_is_parameter, table.values()))):
        return tool
    properties = {name: {**_schema(each["type"]), **_described(each)} for name, each in table.items()}
    required = [
        name
        for name, each in table.items()
        if "default" not in each
        and not re.search("(?i)optional|default", each["type"])
        and each.get("required", True)
    ]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {**tool, "function": {**tool["function"], "parameters": parameters}}


def _is_parameter(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(value.get("type"), str)


def _described(parameter: dict[str, Json]) -> dict[str, Json]:
    return {key: parameter[key] for key in ("description", "default", "enum") if key in parameter}


def _schema(python_type: str) -> dict[str, Json]:
    """A type that JSON Schema lacks, such as `Callable` or `Union`, takes any value."""
    match = _TYPE.match(python_type)
    name, inner = (match[1].lower(), match[2]) if match else ("", None)
    if name == "optional" and inner:
        return _schema(inner)
    if name not in _TYPES:
        return {}
    items = _schema(inner) if inner and name in ("list", "set") else {}
    return {"type": _TYPES[name], **({"items": items} if items else {})}
