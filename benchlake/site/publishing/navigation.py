"""The site's navigation: the user's own, with the generated pages joined to it."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from benchlake.site.page import Page
from benchlake.site.rendering.escaping import plain

Nav: TypeAlias = list[Any]
"""MkDocs' own form: a path, `{title: path}` or `{title: [entries]}`."""

HOME_FILES = ("index.md", "README.md")


def navigation(declared: Nav | None, own_pages: Sequence[str], pages: Sequence[Page], folder: str) -> Nav:
    """If the user has a home page, the generated pages form one section. Otherwise they come first."""
    overview = f"{folder}/index.md"
    own = _by_folder([PurePosixPath(page) for page in own_pages], 0) if declared is None else declared
    listed = set(_paths(own))
    generated = _generated(pages, folder, listed)
    if overview in listed:
        return _expand(own, overview, generated)
    if any(name in own_pages for name in HOME_FILES):
        return [*own, {"Results": [overview, *generated]}]
    if "index.md" in listed:
        return [*own, *generated]
    return [{"Overview": "index.md"}, *generated, *own]


def _generated(pages: Sequence[Page], folder: str, listed: set[str]) -> Nav:
    sections: dict[str, list[Any]] = {}
    for page in pages:
        file = f"{folder}/{page.path}index.md"
        if page.nav and file not in listed:
            entries = sections.setdefault(page.nav[0], [])
            if len(page.nav) == 1:
                entries.insert(0, file)
            else:
                entries.append({str(plain(page.nav[-1])): file})
    nav: Nav = []
    for title, entries in sections.items():
        is_page = len(entries) == 1 and isinstance(entries[0], str)
        # Material takes a section's first index.md for the section's own page, and hides its title.
        nav.append({str(plain(title)): entries[0] if is_page else entries})
    return nav


def _by_folder(files: Sequence[PurePosixPath], depth: int) -> Nav:
    """What MkDocs lists when no nav is declared: the index, the other pages, then each folder."""
    here = sorted((file.name not in HOME_FILES, str(file)) for file in files if len(file.parts) == depth + 1)
    nav: Nav = [file for _, file in here]
    deeper = [file for file in files if len(file.parts) > depth + 1]
    for name in sorted({file.parts[depth] for file in deeper}):
        title = name.replace("-", " ").replace("_", " ")
        inside = _by_folder([file for file in deeper if file.parts[depth] == name], depth + 1)
        nav.append({title.capitalize() if title.islower() else title: inside})
    return nav


def _paths(entry: Any) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
    elif isinstance(entry, list | dict):
        for inner in entry.values() if isinstance(entry, dict) else entry:
            yield from _paths(inner)


def _expand(nav: Nav, overview: str, generated: Nav) -> Nav:
    """Put the generated pages where the user's nav names their overview."""
    expanded: Nav = []
    for entry in nav:
        title, target = next(iter(entry.items())) if entry and isinstance(entry, dict) else ("Results", entry)
        if target == overview:
            expanded.append({title: [overview, *generated]})
        elif isinstance(target, list):
            expanded.append({title: _expand(target, overview, generated)})
        else:
            expanded.append(entry)
    return expanded
