"""Canonical JSON and SHA-256: how content becomes identity."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

Json: TypeAlias = Any
Record = TypeVar("Record")

_CANONICAL = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False)
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def canonical_json(value: Json) -> str:
    """JSON with sorted keys and no spaces, so that equal values give equal text."""
    return _CANONICAL.encode(value)


def compact_json(value: Json) -> str:
    """JSON with no spaces and the keys in their given order, which a prompt can depend on."""
    return _COMPACT.encode(value)


def identity_fields(record: Any) -> dict[str, Json]:
    """A dataclass's fields as they are hashed and stored.

    Those that its `IDENTITY` names always count. A field that was added later counts only where it is not
    at its default, so adding one changes no hash that a lake already holds.
    """
    found = {}
    for name, default in _defaults(record.__class__):
        if (value := getattr(record, name)) != default:
            found[name] = _as_stored(value)
    return found


def _as_stored(value: Any) -> Json:
    if type(value) is tuple:
        return tuple(map(_as_stored, value))
    return identity_fields(value) if hasattr(value, "IDENTITY") else value


@functools.cache
def _defaults(kind: Any) -> list[tuple[str, Any]]:
    def default(field: dataclasses.Field[Any]) -> Any:
        return field.default_factory() if callable(field.default_factory) else field.default

    named = kind.IDENTITY.split()
    later = [(field.name, default(field)) for field in dataclasses.fields(kind) if field.name not in named]
    return [*((name, dataclasses.MISSING) for name in named), *later]


def from_fields(kind: type[Record], fields: Mapping[str, Json]) -> Record:
    """A dataclass from a stored record, which a later release may have given more fields."""
    return kind(**{name: value for name, value in fields.items() if name in kind.__annotations__})


def sha256_text(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def sha256_json(value: Json) -> str:
    return sha256_text(canonical_json(value))


def sha256_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
