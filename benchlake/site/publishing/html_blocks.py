"""A shortcut for MkDocs that changes no byte of its output, and halves its time on a large site.

MkDocs and Python-Markdown each parse every tag of raw HTML just to find where a block ends. Our tables and
charts are known to be well formed, so they are stashed before either parser runs.
"""

import re

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor

_OURS = re.compile(r'(?<=\n\n)<(div|figure|details|p) class="bl-')
_AFTER_FENCES_BEFORE_HTML = 22


class SetAsideBlocks(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_SetAside(md), "benchlake_blocks", _AFTER_FENCES_BEFORE_HTML)


class _SetAside(Preprocessor):
    def run(self, lines: list[str]) -> list[str]:
        text, pieces, done = "\n".join(lines), [], 0
        for opening in _OURS.finditer(text):
            before = text[done : opening.start()]
            is_outermost = opening.start() >= done and before.count("<div") == before.count("</div>")
            if is_outermost and (block := _whole_block(text, opening)):
                pieces += [before, self.md.htmlStash.store(block + "\n")]
                done = opening.start() + len(block)
        return "".join([*pieces, text[done:]]).split("\n")


def _whole_block(text: str, opening: re.Match[str]) -> str | None:
    depth = 0
    for tag in re.compile(rf"<{opening[1]}\b|</{opening[1]}>").finditer(text, opening.start()):
        depth += -1 if tag[0].startswith("</") else 1
        if depth == 0:
            block = text[opening.start() : tag.end()]
            # MkDocs must see each id, to check the links that lead to it.
            needs_parsing = ' id="' in block or ' markdown="' in block
            return block if text.startswith("\n\n", tag.end()) and not needs_parsing else None
    return None
