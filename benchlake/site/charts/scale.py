"""From values to positions along an axis."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from benchlake import formatting
from benchlake.site.charts.marks import Unit


@dataclass(frozen=True, slots=True)
class Scale:
    ticks: tuple[float, ...]
    unit: Unit
    is_log: bool = False

    def at(self, value: float) -> float:
        """How far along the axis a value lies, in percent."""
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        share = math.log(value / low, high / low) if self.is_log else (value - low) / (high - low)
        return round(100 * share, 2)

    def label(self, tick: float) -> str:
        if self.unit == "percent":
            return f"{formatting.compact(tick * 100)}%"
        if self.unit == "points":
            return ("+" if tick > 0 else "") + formatting.compact(tick * 100)
        return formatting.compact(tick)


def linear(values: Iterable[float | None], unit: Unit) -> Scale:
    """Round ticks that cover the values and zero, so that no gap looks larger than it is."""
    known = [0.0, *(value for value in values if value is not None and math.isfinite(value))]
    low, high = min(known), max(known)
    if unit == "percent" and low >= 0 and 0.5 < high <= 1.000001:
        return Scale((0, 0.25, 0.5, 0.75, 1), unit)
    if high - low < 1e-12:
        low, high = (-0.1, 0.1) if unit == "points" else (0, 1)
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 5 >= high - low)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return Scale(tuple(round(index * step, 14) for index in range(first, last + 1)), unit)


def spanning(values: list[float], unit: Unit) -> Scale:
    """Powers of ten where the values span more than a factor of thirty, and otherwise a linear scale."""
    if not values or min(values) <= 0 or max(values) / min(values) <= 30:
        return linear(values, unit)
    first, last = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
    return Scale(tuple(10.0**power for power in range(first, last + 1)), unit, is_log=True)


def describe(value: float | None, unit: Unit) -> str:
    if value is None:
        return formatting.DASH
    if unit == "percent":
        return formatting.percent(value)
    if unit == "points":
        return formatting.points(value)
    if unit == "ms":
        return f"{formatting.number(value, 0 if value >= 100 else 1)} ms"
    return formatting.number(value) if abs(value) >= 100 else formatting.compact(value)
