"""Every view, macro and table that SQL can name, found from the files that define them."""

import functools
import itertools
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchlake.hashing import sha256_text
from benchlake.warehouse.store.tables import TABLES

Kind = Literal["views", "macros", "staging", "summaries", "cached", "provided", "stored"]

_WAREHOUSE = Path(__file__).parent.parent
_SQL_KINDS: tuple[Kind, ...] = ("views", "macros", "staging", "summaries", "cached")
_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'", re.DOTALL)
_SIGNATURE = re.compile(r"^create macro (\w+ ?\(.*?\))\s+as\b", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"[a-z_][a-z0-9_]*")


@dataclass(frozen=True)
class Relation:
    name: str
    kind: Kind
    """The folder that defines it: one under `sql/`, `provided` for Python, `stored` for the lake's files."""
    path: Path | None = None

    @functools.cached_property
    def sql(self) -> str | None:
        """The text of its SQL file, or None for a table that Python or the lake supplies."""
        return self.path.read_text(encoding="utf-8") if self.path and self.kind != "provided" else None

    @property
    def description(self) -> str:
        """The comment at the top of its file, as one paragraph."""
        comment = itertools.takewhile(lambda line: line.startswith("--"), (self.sql or "").splitlines())
        return " ".join(line.removeprefix("--").strip() for line in comment)

    @property
    def grain(self) -> str:
        return re.split(r"[.:](?: |$)", self.description)[0]

    @property
    def signature(self) -> str:
        """Its name, with its parameters where it is a macro."""
        match = _SIGNATURE.search(self.sql or "")
        return " ".join(match[1].split()).replace("( ", "(").replace(" )", ")") if match else self.name

    @functools.cached_property
    def needs(self) -> list[str]:
        # A name after a dot is a column, though a view may share it.
        code = re.sub(r"\.\w+", " ", _COMMENT_OR_STRING.sub(" ", self.sql or ""))
        return [name for name in named_in(code) if name != self.name]


@functools.cache
def all_relations() -> dict[str, Relation]:
    found = [Relation(f"stored_{table.name}", "stored") for table in TABLES]
    found += [Relation(path.stem, "provided", path) for path in (_WAREHOUSE / "provided").glob("[!_]*.py")]
    for kind in _SQL_KINDS:
        found += [Relation(path.stem, kind, path) for path in (_WAREHOUSE / "sql" / kind).rglob("*.sql")]
    relations = {relation.name: relation for relation in sorted(found, key=lambda relation: relation.name)}
    if len(relations) < len(found):
        raise ValueError(f"Defined twice: {[r.path for r in found if relations[r.name] is not r]}")
    return relations


def named_in(text: str) -> list[str]:
    return sorted(all_relations().keys() & set(_WORD.findall(text.lower())))


def in_dependency_order() -> list[Relation]:
    ordered: list[Relation] = []
    seen: set[str] = set()

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for needed in all_relations()[name].needs:
                visit(needed)
            ordered.append(all_relations()[name])

    for name in all_relations():
        visit(name)
    return ordered


@functools.cache
def code_stamp() -> str:
    """A cache key that changes whenever any source file of the package does."""
    stamps = []
    for folder, subfolders, names in os.walk(_WAREHOUSE.parent):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        for name in names:
            stat = os.stat(f"{folder}/{name}")  # noqa: PTH116 (pathlib would triple the cost)
            stamps.append(f"{name} {stat.st_size} {stat.st_mtime_ns}")
    return sha256_text("\n".join(sorted(stamps)))
