"""What every later release must keep. Lines of surface.txt may be added, but never changed or removed."""

import dataclasses
import inspect
from pathlib import Path

import benchlake
from benchlake.config.load import key_of
from scripts import write_reference as reference

PINNED = Path(__file__).with_name("surface.txt")


def commands():
    for path, command in reference.commands():
        arguments = [p.name.upper() for p in command.params if p.param_type_name == "argument"]
        yield " ".join(["command", path, *arguments])
        for parameter in command.params:
            if parameter.param_type_name == "option":
                yield from (f"flag {path} {flag}" for flag in parameter.opts)


def settings():
    for heading, section in reference.settings():
        yield from (f"key {heading or '[]'} {key_of(field)}" for field in reference.plain_fields(section))


def sql():
    for relation, columns in reference.views():
        yield f"view {relation.signature}"
        yield from (f"column {relation.name} {name}" for name, _ in columns)
    yield from (f"macro {macro.signature}" for macro in reference.public_macros())


def python():
    for name in benchlake.__all__:
        yield f"python {name}"
        if dataclasses.is_dataclass(kind := getattr(benchlake, name)):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(kind))
    for name, member in inspect.getmembers(benchlake.Workspace):
        if name == "__init__" or not name.startswith("_"):
            yield f"python Workspace.{name}"
            for parameter in inspect.signature(member).parameters.values() if callable(member) else ():
                if parameter.name != "self":
                    yield f"python Workspace.{name}({parameter.replace(annotation=parameter.empty)})"


def surface():
    return {*commands(), *settings(), *sql(), *python()}


def test_the_public_surface_is_the_pinned_one():
    pinned, present = set(PINNED.read_text(encoding="utf-8").splitlines()), surface()
    assert sorted(pinned - present) == [], "These were released, and must keep working."
    assert sorted(present - pinned) == [], "To keep these for ever, add them to tests/surface.txt."
