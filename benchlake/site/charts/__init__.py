"""Charts drawn at build time. Each function gives a Chart, which a template shows with `ui.chart`.

Horizontal positions are percentages and there is no viewBox, so a chart fits a phone without its text
shrinking. Series differ in shape or fill as well as colour, and every mark has its figure in words.
"""

from benchlake.site.charts.marks import Bar, Chart, Estimate, Point
from benchlake.site.charts.plots import history, scatter
from benchlake.site.charts.rows import bars, differences, intervals, paired

__all__ = [
    "Bar",
    "Chart",
    "Estimate",
    "Point",
    "bars",
    "differences",
    "history",
    "intervals",
    "paired",
    "scatter",
]
