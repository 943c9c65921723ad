"""Comparing a model's tool calls with the gold ones."""

from collections.abc import Sequence
from typing import NamedTuple

from benchlake.hashing import Json
from benchlake.scoring.strict_json import value_text
from benchlake.scoring.verdict import ArgumentCounts


class Call(NamedTuple):
    """A call in comparable form: two are the same call exactly when they are equal."""

    tool: str
    args: tuple[tuple[str, str], ...]
    """Names with their values as canonical JSON text, in order of name."""

    @classmethod
    def of(cls, tool: str, args: dict[str, Json]) -> "Call":
        return cls(tool, tuple(sorted([(name, value_text(value)) for name, value in args.items()])))

    def canonical(self) -> str:
        members = ",".join(f"{value_text(name)}:{value}" for name, value in self.args)
        return f'{{"args":{{{members}}},"tool":{value_text(self.tool)}}}'


def calls_failure(gold: Sequence[Call], actual: Sequence[Call], is_ordered: bool) -> str | None:
    """`wrong_calls` for the count, tools or order; `wrong_arguments` for the rest; None where they match."""
    if not is_ordered:
        gold, actual = sorted(gold), sorted(actual)
    if list(gold) == list(actual):
        return None
    if [call.tool for call in gold] != [call.tool for call in actual] or sorted(gold) == sorted(actual):
        return "wrong_calls"
    return "wrong_arguments"


def aligned(calls: Sequence[Call], is_ordered: bool) -> Sequence[Call]:
    """The positions that argument F1 uses: calls whose order is free are sorted by canonical JSON."""
    return calls if is_ordered else sorted(calls, key=Call.canonical)


def argument_counts(gold: Sequence[Call], actual: Sequence[Call]) -> ArgumentCounts:
    """Count key and value facts of two `aligned` lists. Pass no calls for an invalid output."""
    keys = values = 0
    for wanted, given in zip(gold, actual, strict=False):
        if wanted.tool == given.tool:
            arguments = dict(given.args)
            for name, value in wanted.args:
                keys += name in arguments
                values += arguments.get(name) == value
    n_gold, n_actual = sum([len(call.args) for call in gold]), sum([len(call.args) for call in actual])
    return ArgumentCounts(keys, n_actual - keys, n_gold - keys, values, n_actual - values, n_gold - values)


def call_fields(calls: Sequence[Call], is_ordered: bool) -> dict[str, str]:
    """Name each part of the calls for `compare_fields`.

    The names are public even for a sealed suite, so they give a call's position and never its tool.
    Free calls are sorted by tool, so that one wrong argument does not make every field look wrong.
    """
    fields = {}
    for position, call in enumerate(calls if is_ordered else sorted(calls)):
        fields[f"calls[{position}].tool"] = value_text(call.tool)
        for name, value in call.args:
            fields[f"calls[{position}].args.{name}"] = value
    return fields
