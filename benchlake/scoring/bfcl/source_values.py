"""Java and JavaScript arguments arrive as strings, and are converted by their declared type.

Text that does not fit its type stays a string. Collections are split at every comma, inside quotes or
not, because that is what decides BFCL's verdicts.
"""

import re
from collections.abc import Callable
from typing import Any

from benchlake.scoring.bfcl.source_text import unquoted

_MAX_VALUE = 2000
"""Longer text is left as a string, which bounds the patterns below."""

_WHOLE = r"-?\d+"
_DECIMAL = rf"{_WHOLE}(?:\.\d+)?"
_SCIENTIFIC = rf"{_DECIMAL}(?:[eE][+-]?\d+)?"
_BOOLEANS = {"true": True, "false": False}
_Scalars = dict[str, tuple[str, Callable[[str], Any]]]
_JAVA_SCALARS: _Scalars = {
    **dict.fromkeys(("byte", "short", "integer"), (f"({_WHOLE})", int)),
    "long": (f"({_WHOLE})[lL]", int),
    "float": (f"({_SCIENTIFIC})[fF]", float),
    "double": (f"({_SCIENTIFIC})", float),
    "boolean": ("(true|false)", _BOOLEANS.get),
}
_JAVASCRIPT_SCALARS: _Scalars = {
    "integer": (f"({_WHOLE})", int),
    "Bigint": (f"({_WHOLE})n", int),
    "float": (f"({_DECIMAL})", float),
    "Boolean": ("(true|false)", _BOOLEANS.get),
}


def java_value(text: str, declared: str, items: str | None = None) -> Any:
    if len(text) > _MAX_VALUE:
        return text
    if declared == "Array" and (match := re.search(r"new\s++\w++\[\]\s*+\{(.*?)\}", text)):
        parts = [part for part in _split(match[1]) if part]
        return [java_value(part, items) if items else _java_untyped(part) for part in parts]
    if declared == "ArrayList" and (listed := _java_list(text)) is not None:
        if items in ("String", "char"):
            return [part[1:-1] for part in listed]
        return [java_value(part, items) if items else _java_untyped(part) for part in listed]
    if declared == "HashMap" and (match := re.search(r"new\s++HashMap<.*?>\s*+\(\)\s*+(\{[^}]*+\})?", text)):
        entries = re.findall(r'put\("([^"\n]*+)",\s*+([^)\n]*+)\)', match[1] or "")
        return {key: _java_untyped(value.strip()) for key, value in entries}
    return _scalar(text, declared, _JAVA_SCALARS)


def _java_list(text: str) -> list[str] | None:
    opening = r"new\s++ArrayList<\w*+>\("
    if match := re.search(opening + r"Arrays\.asList\((.+?)\)\)", text):
        return _split(match[1])
    if match := re.search(opening + r"\)(?:\s*+\{\{(.+?)\}\})?", text, re.DOTALL):
        return [part.strip() for part in re.findall(r"add\((.+?)\)", match[1] or "")]
    return None


def _java_untyped(text: str) -> Any:
    if text.startswith('"') and text.endswith('"'):
        return text[1:-1]
    for declared in ("long", "float"):
        if not isinstance(value := _scalar(text, declared, _JAVA_SCALARS), str):
            return value
    return _untyped(text)


def javascript_value(text: str, declared: str, items: str | None = None) -> Any:
    if declared == "String":
        return unquoted(text)
    if len(text) > _MAX_VALUE:
        return text
    if declared == "array":
        return _javascript_array(text.strip(), items)
    if declared == "dict":
        return _javascript_object(text.strip())
    return _scalar(text, declared, _JAVASCRIPT_SCALARS)


def _javascript_array(text: str, items: str | None) -> Any:
    if match := re.match(r"\[\s*+(\[.*?\])\s*+\]|new\s++Array\(\s*+(\[.*?\])\s*+\)", text, re.DOTALL):
        rows = re.findall(r"\[(.*?)\]", match[1] or match[2])
        return [[_javascript_untyped(part) for part in _split(row)] for row in rows]
    if match := re.match(r"\[(.*?)\]|new\s++Array\((.*?)\)", text):
        inside = (match[1] or match[2] or "").strip()
        parts = _split(inside) if inside else []
        return [javascript_value(part, items) if items else _javascript_untyped(part) for part in parts]
    return text


def _javascript_object(text: str) -> Any:
    match = re.match(r"\{(.*?)\}", text)
    if match is None:
        return text
    members = {}
    # A value runs to the next comma that is followed by something like a key.
    for key, value in re.findall(r"([^:]++):\s*+(.*?)(?:,\s*(?=[^,][^,:]*+:)|$)", match[1]):
        value = value.strip()
        is_array = value.startswith("[") and value.endswith("]")
        members[key.strip().strip("'\"")] = (
            _javascript_array(value, None) if is_array else _javascript_untyped(value.strip("'\"").strip())
        )
    return members


def _javascript_untyped(text: str) -> Any:
    return _untyped(text) if (inner := unquoted(text)) == text else inner


def _untyped(text: str) -> Any:
    for convert in (_BOOLEANS.__getitem__, int, float):
        try:
            return convert(text)
        except (KeyError, ValueError):
            continue
    return text


def _scalar(text: str, declared: str, scalars: _Scalars) -> Any:
    if declared in scalars and (match := re.fullmatch(scalars[declared][0], text)):
        return scalars[declared][1](match[1])
    return text


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]
