"""The page of speed measurements, a page for each, and the speed section of a run's page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchlake.site import charts, links
from benchlake.site.formats import day, number
from benchlake.site.page import Build, Page, Part
from benchlake.warehouse.result import Row, sql_literal

_CHARTED = 30


def pages(build: Build) -> Iterator[Page | Part]:
    if not build.warehouse.catalogue.of_kind("speed"):
        return
    speeds, all_requests = build.warehouse.select("speeds"), build.warehouse.select("speed_requests")
    requests: dict[str, list[Row]] = defaultdict(list)
    for row in all_requests:
        requests[row["speed_id"]].append(row)
    newest_first = speeds.rows[::-1]
    overview = {"speeds": newest_first, "sql": speeds.sql, "chart": _latencies(newest_first[:_CHARTED])}
    yield Page("speed/", "Speed", "speeds.md", overview, nav=("Speed",))

    sections = {}
    for speed in speeds:
        own, only = requests[speed["speed_id"]], f" where speed_id = {sql_literal(speed['speed_id'])}"
        sections[speed["speed_id"]] = section = {
            "speed": speed,
            "chart": _latency_by_request(own),
            "sql": speeds.sql + only,
        }
        context = {**section, "requests": own, "requests_sql": all_requests.sql + only}
        yield Page(_path(speed), f"Speed of {speed['label']}", "speed.md", context, is_searchable=False)

    # Oldest first, so each key ends with its latest measurement.
    by_label = {speed["label"]: speed for speed in speeds}
    by_invocation = {(speed["label"], speed["invocation"]): speed for speed in speeds if speed["invocation"]}
    for run in build.warehouse.select("runs"):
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
    return charts.intervals("Time to first token, from the median to the 99th percentile", estimates, "ms")


def _latency_by_request(requests: Sequence[Row]) -> charts.Chart:
    measured = (row for row in requests if not row["is_warmup"] and row["error"] is None)
    points = [charts.Point("", row["request"], row["ttft_ms"]) for row in measured]
    return charts.scatter("Time to first token of each measured request", points, "Request", "ms")
