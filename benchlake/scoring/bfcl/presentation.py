"""BFCL's function documents as its protocol presents them to a model."""

from benchlake.hashing import Json
from benchlake.scoring.bfcl.categories import Language, category_of
from benchlake.suites.case import Case, Tool

_LANGUAGE_NAMES = {"python": "Python 3", "java": "Java 8", "javascript": "JavaScript"}
_JSON_SCHEMA_TYPES = {
    "dict": "object",
    "float": "number",
    "tuple": "array",
    "any": "string",
    **{name: name for name in ("object", "number", "array", "string", "integer", "boolean")},
}


def bfcl_tools(case: Case, is_native: bool, keeps_dots: bool = False) -> list[Tool]:
    language = category_of(case).language
    functions = [_with_language(tool["function"], language) for tool in case.tools]
    if is_native:
        functions = [_native(function, keeps_dots) for function in functions]
    return [{"type": "function", "function": function} for function in functions]


def _with_language(function: Json, language: Language) -> Json:
    name = _LANGUAGE_NAMES[language]
    description = f"{function.get('description', '')} The function is written in {name}.".strip()
    parameters = function["parameters"]
    if language != "python":
        retyped = {key: _as_source_text(value, name) for key, value in parameters["properties"].items()}
        parameters = {**parameters, "properties": retyped}
    return {**function, "description": description, "parameters": parameters}


def _as_source_text(parameter: Json, language: str) -> Json:
    """Java and JavaScript arguments travel as strings of source code, so the type moves into the words."""
    words = [parameter.get("description", ""), f"A {language} {parameter['type']}, written as a string."]
    if "items" in parameter:
        words.append(f"Its elements are of type {parameter['items'].get('type', 'any')}.")
    if "properties" in parameter:
        entries = (f"{key} ({value.get('type', 'any')})" for key, value in parameter["properties"].items())
        words.append(f"Its entries are {', '.join(entries)}.")
    kept = {key: value for key, value in parameter.items() if key not in ("items", "properties")}
    return {**kept, "type": "string", "description": " ".join(words).strip()}


def _native(function: Json, keeps_dots: bool) -> Json:
    # Many APIs refuse a dot in a name. Every runner gets the same names, so that their scores compare.
    name = function["name"] if keeps_dots else function["name"].replace(".", "_")
    return {**function, "name": name, "parameters": _json_schema(function["parameters"])}


def _json_schema(schema: Json) -> Json:
    converted = {**schema, "type": _JSON_SCHEMA_TYPES.get(schema.get("type"), "string")}
    if schema.get("type") == "float":
        converted["description"] = f"{schema.get('description', '')} The value is a float.".strip()
    if isinstance(schema.get("items"), dict):
        converted["items"] = _json_schema(schema["items"])
    if isinstance(schema.get("properties"), dict):
        converted["properties"] = {
            key: _json_schema(value) if isinstance(value, dict) else value
            for key, value in schema["properties"].items()
        }
    return converted
