"""Refuse a repeated option that takes one value. Typer would silently keep the last."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup


class _RefusesRepeats:
    def parse_args(self: Any, context: Any, arguments: list[str]) -> Any:
        _, _, given = self.make_parser(context).parse_args(list(arguments))
        for option in given:
            if not option.multiple and given.count(option) > 1:
                names = " or ".join([*option.opts, *option.secondary_opts])
                context.fail(f"{names} was given {given.count(option)} times. It can be given only once.")
        return super().parse_args(context, arguments)  # type: ignore[misc]


class _Command(_RefusesRepeats, TyperCommand):
    pass


class _Group(_RefusesRepeats, TyperGroup):
    pass


def refuse_repeats(app: typer.Typer) -> None:
    """Apply the check to the app and to every command registered under it."""
    app.info.cls = _Group
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        if group.typer_instance:
            refuse_repeats(group.typer_instance)
