"""An accepted answer to a BFCL case as a model would write it, for training and for worked examples."""

import json

from benchlake.hashing import Json
from benchlake.scoring.bfcl.categories import Language, category_of
from benchlake.scoring.bfcl.matching import expected_calls
from benchlake.scoring.bfcl.values import OMITTED, argument_failure
from benchlake.scoring.formats.call import ToolCall
from benchlake.scoring.tool_calls import NO_CALL, calling_turn
from benchlake.suites.case import Case, Message


def gold_text(case: Case) -> str:
    """In Python's syntax, which BFCL's prompt asks for. Java and JavaScript values are source code."""
    show = repr if category_of(case).language == "python" else str
    calls = [
        f"{name}({', '.join(f'{key}={show(value)}' for key, value in arguments.items())})"
        for name, arguments in _gold_calls(case, quotes_strings=True)
    ]
    return f"[{', '.join(calls)}]" if calls else NO_CALL


def gold_turn(case: Case) -> Message:
    calls = _gold_calls(case, quotes_strings=False)
    return calling_turn(
        [{"name": name.replace(".", "_"), "arguments": arguments} for name, arguments in calls]
    )


def _gold_calls(case: Case, quotes_strings: bool) -> list[ToolCall]:
    """For each argument the first accepted value that passes, since a few fail BFCL's own type test."""
    category, calls = category_of(case), []
    for function, accepted in expected_calls(case) if category.has_answers else ():
        schemas, required = function["parameters"]["properties"], function["parameters"].get("required", ())
        arguments = {}
        for key, choices in accepted.items():
            if key not in schemas or (OMITTED in choices and key not in required):
                continue
            for choice in map(_first_choices, choices):
                value = _spelt(choice, schemas[key], category.language)
                if not argument_failure(value, schemas[key], choices, category.language):
                    is_text = quotes_strings and category.language != "python" and isinstance(choice, str)
                    arguments[key] = json.dumps(choice, ensure_ascii=False) if is_text else value
                    break
        calls.append(ToolCall(function["name"], arguments))
    return calls


def _first_choices(value: Json) -> Json:
    """Inside an accepted object, each member is again a list of accepted values."""
    if isinstance(value, list):
        return [_first_choices(item) for item in value]
    if not isinstance(value, dict):
        return value
    members = {key: one[0] if isinstance(one, list) and one else one for key, one in value.items()}
    return {key: member for key, member in members.items() if member != OMITTED}


def _spelt(value: Json, schema: Json, language: Language) -> Json:
    if language == "python" or isinstance(value, str):
        return value
    return _java(value, schema) if language == "java" else json.dumps(value, ensure_ascii=False)


def _java(value: Json, schema: Json) -> str:
    if isinstance(value, list):
        items = ", ".join(_java(item, schema.get("items", {})) for item in value)
        is_list = schema.get("type") == "ArrayList"
        return f"new ArrayList<>(Arrays.asList({items}))" if is_list else f"new Object[]{{{items}}}"
    if isinstance(value, dict):
        puts = " ".join(f"put({json.dumps(key)}, {_java(item, {})});" for key, item in value.items())
        return f"new HashMap<String, Object>() {{{{ {puts} }}}}"
    return json.dumps(value, ensure_ascii=False) + {"long": "L", "float": "f"}.get(schema.get("type"), "")
