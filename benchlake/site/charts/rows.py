"""Charts with one labelled row for each thing, and the paired 2×2."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchlake.site.charts.marks import Bar, Chart, Estimate, Unit
from benchlake.site.charts.scale import describe, linear

OUTCOMES = ("both", "baseline_only", "candidate_only", "neither")


def intervals(
    title: str, estimates: Sequence[Estimate], unit: Unit = "percent", legend: Sequence[str] = ()
) -> Chart:
    """Values with their intervals: scores, patch arms, or a median latency with its range."""
    scale = linear((value for each in estimates for value in (each.value, each.low, each.high)), unit)
    layout = {"estimates": estimates, "scale": scale, "legend": legend, "describe": describe}
    return Chart("charts/intervals.html", title, layout)


def differences(title: str, estimates: Sequence[Estimate]) -> Chart:
    """Differences of rates, in points either side of zero."""
    return intervals(title, estimates, "points")


def bars(title: str, marks: Sequence[Bar], unit: Unit = "number", legend: Sequence[str] = ()) -> Chart:
    """Counts, such as failure classes. `legend` names the series."""
    groups: dict[str, list[Bar]] = {}
    for bar in marks:
        groups.setdefault(bar.label, []).append(bar)
    scale = linear((bar.value for bar in marks), unit)
    layout = {"groups": groups, "scale": scale, "legend": legend, "describe": describe}
    return Chart("charts/bars.html", title, layout)


def paired(
    title: str,
    counts: Mapping[str, Any],
    baseline: str,
    candidate: str,
    hrefs: Mapping[str, str] | None = None,
) -> Chart:
    """The four paired outcomes. `counts` and `hrefs` have the keys in OUTCOMES."""
    total = sum(counts[outcome] for outcome in OUTCOMES) or 1
    cells = [
        {
            "outcome": outcome,
            "count": counts[outcome],
            "share": counts[outcome] / total,
            "href": (hrefs or {}).get(outcome),
        }
        for outcome in OUTCOMES
    ]
    return Chart("charts/paired.html", title, {"cells": cells, "baseline": baseline, "candidate": candidate})
