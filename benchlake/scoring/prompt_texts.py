"""How a prompt asks for calls, and the two ways in which it lists tools.

A change to any of this text changes the system prompt's hash, and so the identity of later runs.
"""

import json
from collections.abc import Sequence

from benchlake.hashing import Json, compact_json
from benchlake.suites.case import Tool

CALL_EXAMPLES = {
    "hermes": '<tool_call>\n{"name": "function_name", "arguments": {"parameter": "value"}}\n</tool_call>',
    "smollm": '<tool_call>[{"name": "function_name", "arguments": {"parameter": "value"}}]</tool_call>',
    "qwen-xml": (
        "<tool_call>\n<function=function_name>\n<parameter=parameter>\nvalue\n</parameter>\n"
        "</function>\n</tool_call>"
    ),
    "llama3": '{"name": "function_name", "parameters": {"parameter": "value"}}',
    "mistral": '[TOOL_CALLS][{"name": "function_name", "arguments": {"parameter": "value"}}]',
    "functiongemma": (
        "<start_function_call>call:function_name{parameter:<escape>value<escape>}<end_function_call>"
    ),
    "gemma4": '<|tool_call>call:function_name{parameter:<|"|>value<|"|>}<tool_call|>',
    "harmony": '<|channel|>commentary to=functions.function_name<|message|>{"parameter": "value"}',
    "olmo3": '<function_calls>function_name(parameter="value")\nother_function()</function_calls>',
    "minicpm5": '<function name="function_name"><param name="parameter">value</param></function>',
    "granite": '<|tool_call|>[{"name": "function_name", "arguments": {"parameter": "value"}}]',
    "python": '[function_name(parameter="value", count=2), other_function()]',
    "json": '[{"name": "function_name", "arguments": {"parameter": "value"}}]',
}


def call_instruction(call_format: str) -> str:
    return (
        "Answer the request by calling one or more of the functions listed below. "
        f"Reply with the calls and no other text, in this form:\n{CALL_EXAMPLES[call_format]}\n"
        "If no function fits, or the request lacks a required value, say so in plain words and call nothing."
    )


def json_listing(tools: Sequence[Tool]) -> str:
    """The layout that BFCL's prompting mode uses."""
    return json.dumps([tool["function"] for tool in tools], indent=4, ensure_ascii=False)


def signature_listing(tools: Sequence[Tool]) -> str:
    """One signature a tool: the same facts as its JSON Schema in about half the tokens."""
    return "\n".join(_signature(tool["function"]) for tool in tools)


def _signature(function: Json) -> str:
    schema = function.get("parameters") or {}
    properties = schema.get("properties", {})
    required = schema.get("required", ())
    parameters = ", ".join(
        f"{name}{'' if name in required else '?'}: {_type_of(value)}" for name, value in properties.items()
    )
    head = f"{function['name']}({parameters})"
    lines = [f"{head}: {function['description']}" if function.get("description") else head]
    lines += [
        f"  {name}: {value['description']}"
        for name, value in properties.items()
        if isinstance(value, dict) and value.get("description")
    ]
    shown = ("type", "properties", "required")
    rest = {key: value for key, value in schema.items() if key not in shown}
    if rest and rest != {"additionalProperties": False}:
        lines.append(f"  {compact_json(rest)}")
    return "\n".join(lines)


def _type_of(schema: Json) -> str:
    if not isinstance(schema, dict):
        return compact_json(schema)
    facts = {key: value for key, value in schema.items() if key != "description"}
    if "enum" in facts and facts.keys() <= {"type", "enum"}:
        return "|".join(compact_json(value) for value in facts["enum"])
    if facts.keys() == {"type"} and isinstance(facts["type"], str):
        return facts["type"]
    return compact_json(facts) if facts else "any"
