"""BFCL's type test and value test for one argument."""

from collections.abc import Sequence
from typing import Any

from benchlake.hashing import Json
from benchlake.scoring.bfcl.categories import Language
from benchlake.scoring.bfcl.source_values import java_value, javascript_value

OMITTED = ""
"""Among the accepted values, this means that the argument may be left out."""

TYPES: dict[str, type] = {
    **dict.fromkeys(("string", "any", "String", "char"), str),
    **dict.fromkeys(("integer", "byte", "short", "long", "Bigint"), int),
    **dict.fromkeys(("float", "double"), float),
    **dict.fromkeys(("boolean", "Boolean"), bool),
    **dict.fromkeys(("array", "tuple", "Array", "ArrayList"), list),
    **dict.fromkeys(("dict", "HashMap"), dict),
}
_IGNORED = str.maketrans("'", '"', " ,./-_*^")


def argument_failure(value: Any, schema: Json, accepted: Sequence[Json], language: Language) -> str | None:
    """`schema` where the value fails the type test, `wrong_arguments` where it fails the value test."""
    declared = schema["type"]
    wanted = TYPES[declared]
    items = schema.get("items", {}).get("type") if wanted is list else None
    if language != "python":
        if type(value) is not str:
            return "schema"
        value = (java_value if language == "java" else javascript_value)(value, declared, items)
    elif declared == "float" and type(value) is int and value.bit_length() < 1000:
        value = float(value)
    elif declared == "tuple" and type(value) is tuple:
        value = list(value)

    answer_type = _first_type(accepted)
    if type(value) is not wanted and type(value) is not answer_type:
        return "schema"
    if type(value) is wanted and items and not any(_items_fit(value, TYPES[items], one) for one in accepted):
        return "schema"
    if answer_type not in (wanted, None):
        # The answer names a variable or is null, and is compared as it stands.
        is_accepted = value in accepted
    else:
        is_accepted = any(_equals(value, one, items == "dict") for one in accepted)
    return None if is_accepted else "wrong_arguments"


def _first_type(accepted: Sequence[Json]) -> type | None:
    return next((type(one) for one in accepted if one != OMITTED), None)


def _items_fit(value: Any, declared: type, accepted: Json) -> bool:
    if not isinstance(accepted, list):
        return True
    allowed = (declared, _first_type(accepted))
    return all(type(item) in allowed for item in value)


def _equals(value: Any, accepted: Json, holds_dicts: bool) -> bool:
    if isinstance(value, dict):
        return _dict_equals(value, accepted)
    if not isinstance(value, list):
        return bool(_normal(value) == _normal(accepted))
    if accepted == OMITTED:
        return not value
    if not isinstance(accepted, list) or len(accepted) != len(value):
        return False
    if holds_dicts:
        return all(map(_dict_equals, value, accepted))
    return list(map(_normal, value)) == list(map(_normal, accepted))


def _dict_equals(value: Any, accepted: Json) -> bool:
    if not isinstance(value, dict) or not isinstance(accepted, dict) or not value.keys() <= accepted.keys():
        return False
    for key, choices in accepted.items():
        # A few answers give a bare value where the list belongs. BFCL walks a string by its characters.
        if not isinstance(choices, list | str):
            return False
        if key in value and _normal(value[key]) not in map(_normal, choices):
            return False
        if key not in value and OMITTED not in choices:
            return False
    return True


def _normal(value: Any) -> Any:
    return value.translate(_IGNORED).lower() if type(value) is str else value
