"""What a page module takes and gives.

A module in `site/pages/` has one function, `pages(build: Build) -> Iterable[Piece]`, and is listed in
`site/pages/__init__.py`. Paths are relative to the generated part of the site. Any part of a path that
comes from the evidence goes through `links.slug`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from benchlake.warehouse.context import Context
from benchlake.warehouse.warehouse import Warehouse


@dataclass(frozen=True, slots=True)
class Build:
    ctx: Context
    warehouse: Warehouse
    """Reads the public part of the lake only."""


@dataclass(frozen=True, slots=True)
class Page:
    path: str
    """A folder with a closing slash, such as `patches/refunds/`. The home page's is empty."""
    title: str
    """Plain text. It becomes the page's heading, so the template starts below it."""
    template: str
    context: Mapping[str, Any] = field(default_factory=dict)
    nav: tuple[str, ...] = ()
    """Its place in the navigation: `("SQL",)` or `("Reports", title)`. With none, only links lead to it."""
    has_contents: bool = False
    """Whether to list its headings at the side. Otherwise it takes the full width."""
    is_searchable: bool = True


@dataclass(frozen=True, slots=True)
class Part:
    """A section that one module adds to another's page, such as the home page or a run's."""

    path: str
    template: str
    context: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Asset:
    """A file served as it is. A Path is linked or copied, so large cached files cost little."""

    path: str
    content: bytes | Path


Piece: TypeAlias = Page | Part | Asset
