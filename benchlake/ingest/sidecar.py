"""What an import is told about a model: a sidecar file beside the results, and flags over it."""

import dataclasses
import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path

from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.files.grid import column_name
from benchlake.ingest.files.json_stream import read_json
from benchlake.ingest.files.tables import table_stem
from benchlake.ingest.redaction import public_facts, redact_name
from benchlake.text import read_text
from benchlake.warehouse.evidence.provenance import Provenance

SUFFIXES = (".meta.json", ".meta.toml")

_GROUPS = ("decoding", "libraries", "recipe", "details")
_FIELDS = [field.name for field in dataclasses.fields(Provenance) if field.name != "runner"]
_ALIASES = {"license": "licence", "model_name": "model", "model_sha256": "weights_sha256"}
_COUNT = re.compile(r"(\d+(?:\.\d+)?(?:e\+?\d{1,2})?)\s*([kmbt]?)")
_SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12}


def find_sidecar(source: Path) -> Path | None:
    """`results.jsonl.meta.json` or `results.meta.json`, or the same in TOML."""
    names = dict.fromkeys(stem + suffix for stem in (source.name, table_stem(source)) for suffix in SUFFIXES)
    found = [path for name in names if (path := source.parent / name).is_file()]
    if len(found) > 1:
        raise BenchlakeError(f"{source} has two sidecars, {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def read_sidecar(path: Path) -> dict[str, Json]:
    try:
        facts = tomllib.loads(read_text(path)) if path.suffix.lower() == ".toml" else read_json(path)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BenchlakeError(f"{path} is not valid TOML: {error}.") from None
    if not isinstance(facts, dict):
        raise BenchlakeError(
            f'{path} must be one object, such as {{"model": "my-model", "parameters": "135M"}}.'
        )
    return facts


def with_facts(provenance: Provenance, facts: Mapping[str, Json], origin: str) -> Provenance:
    """Lay facts over a provenance. A key that names no field of it is kept among the details."""
    changes: dict[str, Json] = {group: dict(getattr(provenance, group)) for group in _GROUPS}
    for key, value in facts.items():
        name = _ALIASES.get(column_name(key), column_name(key))
        if value is None:
            continue
        if name in _GROUPS:
            if not isinstance(value, dict):
                raise BenchlakeError(f"{origin}: {name!r} must be a table of settings, such as steps = 100.")
            changes[name] |= public_facts(value)
        elif name == "parameters":
            changes[name] = _parameter_count(value, origin)
        elif name in _FIELDS:
            if isinstance(value, dict | list):
                raise BenchlakeError(f"{origin}: {name!r} must be text.")
            changes[name] = redact_name(str(value).strip())
        else:
            if close := difflib.get_close_matches(name, _FIELDS, n=1, cutoff=0.85):
                warn(f"{origin}: {key!r} is kept as a detail of the run. Did you mean {close[0]!r}?")
            changes["details"] |= public_facts({name: value})
    return dataclasses.replace(provenance, **changes)


def parse_settings(flag: str, pairs: Iterable[str]) -> dict[str, Json]:
    """Read repeated `KEY=VALUE` flags. A value that is written as a number becomes one."""
    settings: dict[str, Json] = {}
    for pair in (pair for text in pairs for pair in re.split(r",(?=\s*\w+=)", text)):
        key, _, text = (part.strip() for part in pair.partition("="))
        if not key or not text:
            raise BenchlakeError(f"{flag} takes KEY=VALUE, such as steps=100, not {pair!r}.")
        if re.fullmatch(r"-?(0|[1-9]\d{0,17})", text):
            settings[key] = int(text)
        else:
            settings[key] = float(text) if re.fullmatch(r"-?\d*\.\d+|-?[\d]*\.?\d+e-?\d\d?", text) else text
    return settings


def _parameter_count(value: Json, origin: str) -> int:
    text = str(value).strip().lower().replace("_", "")
    if re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        text = text.replace(",", "")
    match = _COUNT.fullmatch(text)
    count = Decimal(match[1]) * _SCALES[match[2]] if match else Decimal(0)
    if not 1 <= count < 10**15 or count % 1:
        raise BenchlakeError(f"{origin}: the parameter count must be like 134515008 or 135M, not {value!r}.")
    return int(count)
