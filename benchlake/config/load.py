"""Read `benchlake.toml` into frozen dataclasses, by their annotations."""

import dataclasses
import re
import tomllib
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from benchlake.errors import BenchlakeError, first_few, suggest
from benchlake.text import read_text

Section = TypeVar("Section")

_KINDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}


class _Misfit(Exception):
    def __init__(self, keys: tuple[str, ...], message: str) -> None:
        super().__init__(message)
        self.keys = keys


def load_toml(path: Path, section: type[Section]) -> Section:
    text = read_text(path)
    try:
        return typing.cast(Section, _convert(tomllib.loads(text), section, ()))
    except tomllib.TOMLDecodeError as error:
        raise BenchlakeError(f"{path.name} is not valid TOML: {error}.") from None
    except RecursionError:
        raise BenchlakeError(f"{path.name} nests too deeply to be read.") from None
    except _Misfit as misfit:
        raise BenchlakeError(f"{path.name}{_line_of(misfit.keys, text)}: {misfit}") from None


def key_of(field: dataclasses.Field[Any]) -> str:
    """A field's key in the file: `reports` is written as `[[report]]`."""
    return str(field.metadata.get("key", field.name))


def _convert(value: Any, hint: Any, keys: tuple[str, ...]) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return value
    if origin in (types.UnionType, typing.Union):
        return _first_fit(value, [choice for choice in arguments if choice is not type(None)], keys)
    if origin is Literal:
        _expect(value in arguments, keys, f"one of {first_few(arguments, 12)}", value)
        return value
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        _expect(isinstance(value, dict), keys, "a table", value)
        return _fill(value, hint, keys)
    if origin in (dict, Mapping):
        _expect(isinstance(value, dict), keys, "a table", value)
        return {key: _convert(item, arguments[1], (*keys, key)) for key, item in value.items()}
    if origin is not None:
        kind = f"written as [[{'.'.join(keys)}]]" if dataclasses.is_dataclass(arguments[0]) else "a list"
        _expect(isinstance(value, list), keys, kind, value)
        return tuple(_convert(item, arguments[0], keys) for item in value)
    if hint is float and type(value) is int:
        return float(value)
    _expect(type(value) is hint and value == value, keys, _KINDS[hint], value)
    return value


def _first_fit(value: Any, choices: list[Any], keys: tuple[str, ...]) -> Any:
    for choice in choices[:-1]:
        try:
            return _convert(value, choice, keys)
        except _Misfit:
            continue
    return _convert(value, choices[-1], keys)


def _fill(table: dict[str, Any], section: Any, keys: tuple[str, ...]) -> Any:
    fields = {key_of(field): field for field in dataclasses.fields(section)}
    hints = typing.get_type_hints(section)
    place = f" in [{'.'.join(keys)}]" if keys else ""
    for key in table:
        if key not in fields:
            raise _Misfit((*keys, key), f"unknown key {key!r}{place}.{suggest(key, fields)}")
    for key, field in fields.items():
        if key not in table and field.default is field.default_factory is dataclasses.MISSING:
            raise _Misfit(keys, f"the key {key!r} is missing{place}.")
    for key, value in table.items():
        if fields[key].metadata.get("joins_list") and isinstance(value, list):
            table[key] = ",".join(_convert(value, tuple[str, ...], (*keys, key)))
    values = {
        fields[key].name: _convert(value, hints[fields[key].name], (*keys, key))
        for key, value in table.items()
    }
    try:
        return section(**values)
    except BenchlakeError as error:
        raise _Misfit(keys, str(error)) from None


def _expect(holds: bool, keys: tuple[str, ...], kind: str, value: Any) -> None:
    if not holds:
        raise _Misfit(keys, f"{'.'.join(keys)} must be {kind}, not {repr(value)[:60]}.")


def _line_of(keys: tuple[str, ...], text: str) -> str:
    """tomllib keeps no positions, so name the line only where a single one can be meant."""
    if not keys:
        return ""
    key = re.compile(rf"""(^|[\[{{,.])\s*["']?{re.escape(keys[-1])}["']?\s*[=\]]""")
    lines = [number for number, line in enumerate(text.splitlines(), 1) if key.search(line.split("#")[0])]
    return f", line {lines[0]}" if len(lines) == 1 else ""
