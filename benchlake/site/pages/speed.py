"""The page of speed measurements, a page for each, and the speed section of a run's page."""

from collections.abc import Iterator, Sequence

from benchlake.formatting import day, number
from benchlake.site import charts
from benchlake.site.page import Build, Page, Part
from benchlake.site.rendering import links
from benchlake.site.rendering.grouping import Groups
from benchlake.warehouse.query.result import Row

_CHARTED = 30


def pages(build: Build) -> Iterator[Page | Part]:
    if not build.warehouse.catalogue.of_kind("speed"):
        return
    speeds = build.warehouse.select("speeds")
    newest_first = speeds.rows[::-1]
    overview = {"speeds": newest_first, "sql": speeds.sql, "chart": _latencies(newest_first[:_CHARTED])}
    yield Page("speed/", "Speed", "speeds.md", overview, nav=("Speed",))

    requests = Groups(build.warehouse.select("speed_requests"), "speed_id")
    sections = {}
    for result in Groups(speeds, "speed_id").all():
        speed = result.one()
        own = requests[speed["speed_id"]]
        section = {"speed": speed, "sql": result.sql, "requests": own, "chart": _latency_by_request(own.rows)}
        sections[speed["speed_id"]] = section
        yield Page(_path(speed), f"Speed of {speed['label']}", "speed.md", section, is_searchable=False)

    # Oldest first, so each key ends with its latest measurement.
    by_label = {speed["label"]: speed for speed in speeds}
    by_invocation = {(speed["label"], speed["invocation"]): speed for speed in speeds if speed["invocation"]}
    for run in build.runs.values():
        if match := by_invocation.get((run["label"], run["invocation"])) or by_label.get(run["label"]):
            yield Part(links.run_path(run["run_name"]), "parts/speed.md", sections[match["speed_id"]])


def _path(speed: Row) -> str:
    return f"speed/{speed['speed_id']}/"


def _latencies(speeds: Sequence[Row]) -> charts.Chart:
    estimates = [
        charts.Estimate(
            f"{speed['label']}, {day(speed['measured_at'])}"
            + (f" ({speed['marks']})" if speed["marks"] else ""),
            speed["ttft_p50_ms"],
            speed["ttft_p50_ms"],
            speed["ttft_p99_ms"],
            text=f"{number(speed['ttft_p50_ms'])} ms",
            href=links.url(_path(speed)),
        )
        for speed in speeds
    ]
    return charts.intervals("Time to first token (ms), from p50 to p99", estimates, "ms")


def _latency_by_request(requests: Sequence[Row]) -> charts.Chart:
    measured = (row for row in requests if not row["is_warmup"] and row["error"] is None)
    points = [charts.Point("", row["request"], row["ttft_ms"]) for row in measured]
    return charts.scatter("Time to first token (ms) of each measured request", points, "Request", "ms")
