"""The difference between two runs' prompts, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from benchlake.warehouse.query.result import Row

PARTS = {"system_prompt": "System prompt", "input_template": "Input template", "examples": "Examples"}
LONGEST_TEXT = 20_000
_WHEN_UNSET = {"input_template": "{input}"}
_WORD = re.compile(r"[^\S\n]*\S+|\s")


class Span(NamedTuple):
    tag: str | None
    """`del` for text that only the first prompt has, `ins` for text that only the second has."""
    text: str


def prompt_difference(before: Row, after: Row) -> dict[str, list[Span]]:
    """The parts that differ between two rows of `prompts`, by their headings."""
    return {
        heading: list(_spans(*(row[part] or _WHEN_UNSET.get(part, "") for row in (before, after))))
        for part, heading in PARTS.items()
        if before["has_text"] and after["has_text"] and before[part] != after[part]
    }


def _spans(before: str, after: str) -> Iterator[Span]:
    old, new = (_WORD.findall(text[:LONGEST_TEXT]) for text in (before, after))
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if old_end > old_start:
            yield Span(None if change == "equal" else "del", "".join(old[old_start:old_end]))
        if new_end > new_start and change != "equal":
            yield Span("ins", "".join(new[new_start:new_end]))
    if max(len(before), len(after)) > LONGEST_TEXT:
        yield Span(None, "\n[The view prompts has the rest.]")
