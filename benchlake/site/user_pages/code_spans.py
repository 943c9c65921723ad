"""Finding things in a user's Markdown, leaving examples in code as they are."""

import re
from collections.abc import Iterator

_CODE = r"""
    ^[ \t>]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?s:.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t\r]*$|\Z)
    | (?<!`)(?P<ticks>`+)(?!`)(?:[^\n]|\n(?![ \t\r]*\n))+?(?<!`)(?P=ticks)(?!`)
"""


def outside_code(pattern: str, markdown: str) -> Iterator[re.Match[str]]:
    """Matches of a verbose pattern that do not start inside a fenced block or a code span."""
    for match in re.finditer(f"{_CODE} | {pattern}", markdown, re.VERBOSE | re.MULTILINE):
        if not match["fence"] and not match["ticks"]:
            yield match


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1
