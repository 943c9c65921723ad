"""What charts take and give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Unit: TypeAlias = Literal["percent", "points", "number", "ms"]
"""`percent` and `points` take fractions."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with its interval. With no value it is listed and not drawn."""

    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    text: str | None = None
    """Printed in place of the formatted value."""
    href: str | None = None
    series: int = 0
    """0 is a filled disc, 1 a hollow square and 2 a diamond."""
    note: str | None = None
    """A run's marks. They get a line of their own, since a long label is clipped on a phone."""


@dataclass(frozen=True, slots=True)
class Bar:
    """Bars with one label are drawn together."""

    label: str
    value: float
    text: str | None = None
    href: str | None = None
    series: int = 0


@dataclass(frozen=True, slots=True)
class Point:
    label: str
    x: float | None
    y: float | None
    low: float | None = None
    high: float | None = None
    is_front: bool = False
    """On the Pareto front, which SQL decides."""
    href: str | None = None


@dataclass(frozen=True, slots=True)
class Chart:
    template: str
    title: str
    layout: Mapping[str, Any]
