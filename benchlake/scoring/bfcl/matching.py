"""Matching a model's calls with BFCL's accepted answers."""

import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from benchlake.hashing import Json
from benchlake.scoring.bfcl.categories import Language, category_of
from benchlake.scoring.bfcl.values import OMITTED, argument_failure
from benchlake.scoring.formats.call import ToolCall
from benchlake.suites.case import Case

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 120
_SHORT.maxlevel = 4


class Mismatch(NamedTuple):
    failure: str
    detail: str


class Expected(NamedTuple):
    function: Json
    """The offered function that the call must be to."""
    accepted: dict[str, list[Json]]


def expected_calls(case: Case) -> list[Expected]:
    functions = [tool["function"] for tool in case.tools]
    answers = [next(iter(answer.items())) for answer in case.target["ground_truth"]]
    if category_of(case).expects == "simple":
        # The answer's own name is not looked at, and in some cases it differs from the function's.
        return [Expected(functions[0], answers[0][1])]
    by_name = {function["name"]: function for function in reversed(functions)}
    return [Expected(by_name[name], accepted) for name, accepted in answers]


def mismatch(case: Case, calls: Sequence[ToolCall], is_underscored: bool) -> Mismatch | None:
    """Each expected call in turn takes the first unused call that matches it. There is no backtracking."""
    expected = expected_calls(case)
    if len(calls) != len(expected):
        return Mismatch("wrong_calls", f"Expected {len(expected)} call(s), got {len(calls)}.")
    language = category_of(case).language
    unused = list(calls)
    for wanted in expected:
        name = wanted.function["name"].replace(".", "_") if is_underscored else wanted.function["name"]
        nearest = None
        for position, call in enumerate(unused):
            if call.name == name:
                problem = _arguments_mismatch(call.arguments, wanted, language)
                if problem is None:
                    del unused[position]
                    break
                nearest = nearest or problem
        else:
            names = _shown([call.name for call in unused])
            return nearest or Mismatch("wrong_calls", f"Expected a call to {name}, got {names}.")
    return None


def _arguments_mismatch(arguments: dict[str, Json], wanted: Expected, language: Language) -> Mismatch | None:
    name, parameters = wanted.function["name"], wanted.function["parameters"]
    for key in parameters.get("required", ()):
        if key not in arguments:
            return Mismatch("schema", f"{name} lacks the required argument {key}.")
    for key, value in arguments.items():
        if key not in parameters["properties"]:
            return Mismatch("schema", f"{name} has no parameter {_shown(key)}.")
        if key not in wanted.accepted:
            return Mismatch("wrong_arguments", f"{name}.{key}: expected nothing, got {_shown(value)}.")
        schema, accepted = parameters["properties"][key], wanted.accepted[key]
        if failure := argument_failure(value, schema, accepted, language):
            wish = f"the type {schema['type']}" if failure == "schema" else f"one of {_shown(accepted)}"
            return Mismatch(failure, f"{name}.{key}: expected {wish}, got {_shown(value)}.")
    for key, accepted in wanted.accepted.items():
        if key not in arguments and OMITTED not in accepted:
            return Mismatch(
                "wrong_arguments", f"{name}.{key}: expected one of {_shown(accepted)}, got nothing."
            )
    return None


def _shown(value: Any) -> str:
    try:
        return _SHORT.repr(value)
    except ValueError:
        return "a number with too many digits"
