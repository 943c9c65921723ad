"""Tables between marker comments in the user's own Markdown, such as a README."""

import codecs
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchlake import formatting
from benchlake.atomic import replacing
from benchlake.errors import BenchlakeError, suggest
from benchlake.site.page import Build
from benchlake.site.pages.leaderboards import readme_table
from benchlake.site.rendering.escaping import plain
from benchlake.site.rendering.templates import Templates
from benchlake.site.user_pages.code_spans import line_of, outside_code
from benchlake.site.user_pages.embeds import is_numeric, single_value, table_rows

_MARKER = r"""
    (?P<opening><!--\s*benchlake:\s*(?P<kind>[\w-]*)(?P<argument>(?s:.*?))-->)
    | (?P<closing><!--\s*/benchlake(?::[\w-]*)?\s*-->)
"""
_KINDS = ("leaderboard", "table", "value")


@dataclass(frozen=True, slots=True)
class Refresh:
    """A file whose marked text is stale, and the bytes that it should hold."""

    path: Path
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode(_codec(self.content)[0], "replace").removeprefix("\ufeff")

    def write(self) -> None:
        with replacing(self.path.resolve()) as draft:
            draft.write_bytes(self.content)
            shutil.copymode(self.path, draft)


def stale_files(build: Build, templates: Templates, docs: Path) -> list[Refresh]:
    stale = []
    for path in sorted(set(_files(build, docs))):
        data = path.read_bytes()
        before = data.decode(*_codec(data))
        if "benchlake" in before:
            name = formatting.relative_path(path, build.ctx.root)
            if (after := _refreshed(build, templates, before, name)) != before:
                stale.append(Refresh(path, after.encode(*_codec(data))))
    return stale


def _codec(data: bytes) -> tuple[str, str]:
    """An encoding and error handler that round-trip the file's bytes, including any byte order mark."""
    wide = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2])
    return (wide, "surrogatepass") if wide and len(data) % 2 == 0 else ("utf-8", "surrogateescape")


def _files(build: Build, docs: Path) -> Iterator[Path]:
    root = build.ctx.root
    found = [*root.glob("*.md"), *docs.rglob("*.md")]
    for pattern in build.ctx.config.site.refresh:
        if not (matches := list(root.glob(pattern))):
            raise BenchlakeError(f"benchlake.toml: no file matches {pattern!r} in [site] refresh. Remove it.")
        found += matches
    return (path for path in found if path.is_file())


def _refreshed(build: Build, templates: Templates, text: str, name: str) -> str:
    pieces, end = [], 0
    markers = outside_code(_MARKER, text)
    for opening in markers:
        try:
            if opening["closing"]:
                raise BenchlakeError("This closing marker has no opening one. Add that, or remove this.")
            closing = next(markers, None)
            if closing is None or not closing["closing"]:
                raise BenchlakeError("This marker is never closed. Add <!-- /benchlake --> after it.")
            content = _content(build, templates, opening["kind"], opening["argument"].strip())
        except BenchlakeError as error:
            raise BenchlakeError(f"{name}, line {line_of(opening)}: {error}") from error
        pieces += [text[end : opening.end()], content.replace("\n", "\r\n") if "\r\n" in text else content]
        end = closing.start()
    return "".join([*pieces, text[end:]])


def _content(build: Build, templates: Templates, kind: str, argument: str) -> str:
    if kind not in _KINDS:
        raise BenchlakeError(f"There is no marker {kind!r}.{suggest(kind, _KINDS)}")
    if kind == "leaderboard":
        table = readme_table(build, argument or None)
    elif not argument:
        raise BenchlakeError(f"This marker needs a query: <!-- benchlake:{kind} select ... -->.")
    elif kind == "value":
        return str(plain(formatting.cell(single_value(build.warehouse, argument))))
    else:
        result = table_rows(build.warehouse, argument)
        numeric = {column for column in result.columns if is_numeric(result, column)}
        table = str(templates.render("embeds/pipe_table.md", {"result": result, "numeric": numeric}))
    return f"\n\n{table.strip()}\n\n"
