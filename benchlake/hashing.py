"""Canonical JSON and SHA-256: how content becomes identity."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = Any

_CANONICAL = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False)
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def canonical_json(value: Json) -> str:
    """JSON with sorted keys and no spaces, so that equal values give equal text."""
    return _CANONICAL.encode(value)


def compact_json(value: Json) -> str:
    """JSON with no spaces and the keys in their given order, which a prompt can depend on."""
    return _COMPACT.encode(value)


def sha256_text(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def sha256_json(value: Json) -> str:
    return sha256_text(canonical_json(value))


def sha256_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
