"""Escape text from the lake, so that it is never read as Markdown or HTML."""

import functools
import re

from markupsafe import Markup

from benchlake.console import printable

_SPECIAL = re.compile(
    r"""
    [&<>"'`*\[\]{}|\\#~^$@!?\n\t\u2028\u2029]  # HTML, Markdown, Jinja and their extensions
    | (?<![^\W_])_ | _(?![^\W_])               # emphasis; snake_case is left readable
    | ([-+=./])(?=\1)                          # rules, keys, marks, dashes and blocks
    | :(?![ \d])                               # emoji and bare links
    | (?<=www)\.
    | ^[ :=] | ^[-+](?!\d) | [ ]$              # what would open a list or a code block
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
_INVISIBLE = re.compile(r"[\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE_OR_TAG = re.compile(r"(?<!`)(`+)(?!`)[^\n]+?(?<!`)\1(?!`)|<")


def plain(value: object) -> Markup:
    """Text that reads the same in Markdown, a table cell, an HTML element, an attribute or an SVG.

    Character references mean the same in all of those, so a template never chooses between escapes.
    The one exception is a Markdown code span, which shows them literally: write `<code>` instead.
    """
    return value if isinstance(value, Markup) else _escaped(str(value))


@functools.lru_cache(maxsize=2**14)
def _escaped(raw: str) -> Markup:
    text = printable(raw.replace("\r\n", "\n"))
    text = _INVISIBLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    text = _SPECIAL.sub(lambda match: f"&#{ord(match[0])};", text)
    return Markup(_NUMBERED.sub(lambda match: f"{match[1]}&#{ord(match[2])};", text))


def prose(markdown: str) -> Markup:
    """An author's own Markdown from benchlake.toml, with any HTML in it shown rather than run."""
    return Markup(_CODE_OR_TAG.sub(lambda match: match[0] if match[1] else "&lt;", printable(markdown)))
