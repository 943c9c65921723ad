"""Refuse a repeated option that takes one value. Typer would silently keep the last."""

from typing import Any


class RefusesRepeats:
    """A mixin for Typer's commands and groups."""

    def parse_args(self: Any, context: Any, arguments: list[str]) -> Any:
        _, _, given = self.make_parser(context).parse_args(list(arguments))
        for option in given:
            if not option.multiple and given.count(option) > 1:
                names = " or ".join([*option.opts, *option.secondary_opts])
                context.fail(f"{names} was given {given.count(option)} times. It can be given only once.")
        return super().parse_args(context, arguments)  # type: ignore[misc]
