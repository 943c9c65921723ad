"""Strict JSON: nothing is extracted, stripped, coerced, defaulted or repaired."""

import json
import math
import re
import unicodedata
from json.encoder import encode_basestring

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, canonical_json
from benchlake.suites.case import Case

MAX_DEPTH = 64
_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"it nests deeper than {MAX_DEPTH} levels"


class NotJson(ValueError):
    """The text is not strict JSON. The message is a clause that says why."""


def parse_json(text: str) -> Json:
    """Read exactly one JSON value, with its keys and strings in NFC."""
    try:
        value = _DECODER.decode(text)
    except NotJson:
        raise
    except json.JSONDecodeError as error:
        reason = f"{error.msg.removesuffix(' at').lower()} at character {error.pos + 1}"
        raise NotJson(reason if text.strip() else "it is empty") from None
    except RecursionError:
        raise NotJson(_TOO_DEEP) from None
    except ValueError:
        raise NotJson("a number has too many digits") from None
    # Most outputs are short ASCII, in which a walk could find nothing to normalise or refuse.
    if text.isascii() and "\\u" not in text and text.count("{") + text.count("[") <= MAX_DEPTH:
        return value
    return normalise(value)


def parse_object(text: str) -> dict[str, Json]:
    """Read a text that is one JSON object and nothing else."""
    value = parse_json(text)
    if not isinstance(value, dict):
        raise NotJson("its top level is not an object")
    return value


def normalise(value: Json, depth: int = 1) -> Json:
    """Hold an already parsed value to the same rules as a text, and put its strings in NFC."""
    if isinstance(value, str):
        if value.isascii():
            return value
        if _SURROGATE.search(value):
            raise NotJson("a string holds a lone surrogate")
        return unicodedata.normalize("NFC", value)
    if isinstance(value, float) and not math.isfinite(value):
        raise NotJson("a number is not finite")
    if not isinstance(value, dict | list | tuple):
        return value
    if depth > MAX_DEPTH:
        raise NotJson(_TOO_DEEP)
    if isinstance(value, dict):
        return _unique([(normalise(key), normalise(item, depth + 1)) for key, item in value.items()])
    return [normalise(item, depth + 1) for item in value]


def value_text(value: Json) -> str:
    """Canonical JSON in which 1.0 is 1. Values are equal when these texts are, so `true` is never 1."""
    if type(value) is str:
        return encode_basestring(value)
    if type(value) is int:
        return str(value)
    return canonical_json(_whole_numbers(value))


def gold_value(case: Case) -> Json:
    """A case's target as an object or array, whether its file gave a JSON value or, as a CSV must, text."""
    try:
        gold = parse_json(case.target) if isinstance(case.target, str) else normalise(case.target)
        if not isinstance(gold, dict | list):
            raise NotJson("it is neither an object nor an array")
    except NotJson as error:
        raise BenchlakeError(
            f"The target of case {case.id!r} is not strict JSON: {error}. "
            "Mend it, or use --scorer exact for text."
        ) from None
    return gold


def gold_object(case: Case) -> dict[str, Json]:
    gold = gold_value(case)
    if not isinstance(gold, dict):
        raise BenchlakeError(f"The target of case {case.id!r} is an array. Write it as one JSON object.")
    return gold


def _whole_numbers(value: Json) -> Json:
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return value


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise NotJson("a key is repeated")
    return members


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise NotJson("a number is not finite")
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite)
