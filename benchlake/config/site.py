"""`[site]`: how generated pages sit beside your own. Everything else about the site is in mkdocs.yml."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from benchlake.errors import BenchlakeError


@dataclass(frozen=True, slots=True)
class Site:
    """Where generated pages go, and which of your files `build` reads."""

    folder: str = "results"
    """The part of the site that holds the generated pages."""
    templates: str = "templates"
    """A folder of your own. A file in it replaces the built-in template or asset of the same name."""
    refresh: tuple[str, ...] = ()
    """Markdown files (or glob patterns) whose marker comments `build` refreshes, besides those at the
    top of the workspace and the pages of the site."""
    sql: bool = True
    """Whether to publish the database and the SQL page."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", self.folder) or self.folder in ("assets", "search"):
            raise BenchlakeError(
                f"folder must be one lower-case word other than 'assets' and 'search', not {self.folder!r}."
            )
        for path in (self.templates, *self.refresh):
            if not PurePath(path).parts or PurePath(path).is_absolute() or ".." in PurePath(path).parts:
                raise BenchlakeError(f"{path!r} must be a path inside the workspace, relative to it.")
