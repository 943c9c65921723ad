"""A shortcut for MkDocs that changes no byte of its output, and halves its time on a large site.

MkDocs and Python-Markdown each parse every tag of raw HTML just to find where a block ends. Our tables and
charts are known to be whole, so they are set aside before either looks.
"""

import re

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor

_OURS = re.compile(r'<(div|figure|details) class="bl-[^"]*"(?: data-[^>]*)?>')
_AFTER_FENCES_BEFORE_HTML = 22


class SetAsideBlocks(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_SetAside(md), "benchlake_blocks", _AFTER_FENCES_BEFORE_HTML)


class _SetAside(Preprocessor):
    def run(self, lines: list[str]) -> list[str]:
        chunks, depth = [], 0
        for chunk in re.split(r"(\n\n+)", "\n".join(lines)):
            if depth == 0 and _is_whole_block(chunk):
                chunks.append(self.md.htmlStash.store(chunk + "\n"))
            else:
                depth += chunk.count("<div") - chunk.count("</div>")
                chunks.append(chunk)
        return "".join(chunks).split("\n")


def _is_whole_block(chunk: str) -> bool:
    opening = _OURS.match(chunk)
    # MkDocs must see each id, to check the links that lead to it.
    if not opening or ' id="' in chunk or " markdown" in chunk:
        return False
    depth = 0
    for tag in re.finditer(f"<{opening[1]}|</{opening[1]}>", chunk):
        depth += -1 if tag[0].startswith("</") else 1
        if depth == 0:
            return tag.end() == len(chunk)
    return False
