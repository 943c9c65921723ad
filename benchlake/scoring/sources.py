"""The digest of the source code that decides a verdict."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from benchlake.hashing import sha256_json, sha256_text


def digest_modules(modules: Sequence[str]) -> str:
    """Hash the modules' text alone: neither where they are installed nor their line endings count."""
    return sha256_json(sorted(sha256_text(_source(module)) for module in modules))


def _source(module: str) -> str:
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None or not Path(spec.origin).is_file():
        return module
    return Path(spec.origin).read_text("utf-8", "surrogateescape")
