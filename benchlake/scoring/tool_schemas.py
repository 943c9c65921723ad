"""Checking a call's arguments against its tool's JSON Schema."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, compact_json
from benchlake.scoring.strict_json import NotJson, normalise
from benchlake.suites.case import Case, Tool

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_COMBINING = {"$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"}
_HOLDS_DATA = {"const", "default", "enum", "examples"}
_HOLDS_NAMED_SCHEMAS = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"}


class _BadSchema(ValueError):
    """The message is a clause that says what is wrong."""


def check_tools(case: Case) -> None:
    """Refuse a case with a nameless or repeated tool, or a malformed schema."""
    names = set()
    for tool in case.tools:
        function = tool.get("function") if isinstance(tool, dict) else None
        name = function.get("name") if isinstance(function, dict) else None
        if not isinstance(name, str) or not name:
            raise BenchlakeError(
                f"A tool of case {case.id!r} has no name. Write each tool as "
                '{"type": "function", "function": {"name": ..., "parameters": ...}}.'
            )
        if name in names:
            raise BenchlakeError(f"Case {case.id!r} lists the tool {name!r} twice. Remove one.")
        names.add(name)
        try:
            _validator_of(tool)
        except (_BadSchema, NotJson) as error:
            raise BenchlakeError(
                f"The schema of tool {name!r} in case {case.id!r} is malformed: {error}. Mend its parameters."
            ) from None


def call_problem(name: str, args: Json, tools: Sequence[Tool]) -> str | None:
    """Why a call is invalid, as a clause, or None if it is valid. The tools have passed `check_tools`."""
    tool = next((tool for tool in tools if normalise(tool["function"]["name"]) == name), None)
    if tool is None:
        return f"{name[:80]!r} is not one of the case's tools"
    if not isinstance(args, dict):
        return f"the arguments of {name} are not an object"
    try:
        error = next(iter(_validator_of(tool).iter_errors(args)), None)
    except (RecursionError, OverflowError):
        return f"the arguments of {name} cannot be checked against its schema"
    if error is None:
        return None
    return f"in {'.'.join(map(str, [name, *error.absolute_path]))}, {error.message[:200]}"


def _validator_of(tool: Tool) -> "Validator":
    parameters = tool["function"].get("parameters")
    return _validator(compact_json({} if parameters is None else parameters))


@lru_cache(maxsize=4096)
def _validator(schema_text: str) -> "Validator":
    # Imported here because it takes longer to load than most commands take to run.
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    schema = normalise(json.loads(schema_text))
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise _BadSchema("it is not a JSON Schema object")
    draft = validators.validator_for(schema, default=Draft202012Validator)
    try:
        draft.check_schema(schema)
    except SchemaError as error:
        raise _BadSchema(f"at {error.json_path}, {error.message[:200]}") from None
    _check_references(schema)
    # Wherever jsonschema meets `$schema` it goes back to its own validator, and its own integers.
    for subschema in _subschemas(schema):
        subschema.pop("$schema", None)
    if not {"additionalProperties", "unevaluatedProperties"} & schema.keys():
        schema["unevaluatedProperties" if _COMBINING & schema.keys() else "additionalProperties"] = False
    strict: Validator = _strict(draft)(schema, registry=Registry())
    return strict


@lru_cache
def _strict(draft: Any) -> Any:
    """The draft's validator class, for which 1.0 is no integer."""
    from jsonschema import Draft202012Validator, validators

    return validators.extend(  # type: ignore[no-untyped-call]
        draft,
        validators={"unevaluatedProperties": Draft202012Validator.VALIDATORS["unevaluatedProperties"]},
        type_checker=draft.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int),
    )


def _check_references(schema: dict[str, Json]) -> None:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    for subschema in _subschemas(schema):
        for keyword in ("$ref", "$dynamicRef"):
            if not isinstance(reference := subschema.get(keyword), str):
                continue
            if not reference.startswith("#"):
                raise _BadSchema(f"the remote {keyword} {reference[:80]!r} is never fetched")
            try:
                Registry().resolver_with_root(DRAFT202012.create_resource(schema)).lookup(reference)
            except (Unresolvable, ValueError, TypeError):
                raise _BadSchema(f"the {keyword} {reference[:80]!r} points at nothing") from None


def _subschemas(schema: Json) -> Iterator[dict[str, Json]]:
    if isinstance(schema, list):
        for item in schema:
            yield from _subschemas(item)
    elif isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword in _HOLDS_NAMED_SCHEMAS and isinstance(value, dict):
                yield from _subschemas(list(value.values()))
            elif keyword not in _HOLDS_DATA:
                yield from _subschemas(value)
