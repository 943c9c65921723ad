"""An agentic leaderboard's own table, manifest and decode files: figures with no cases behind them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from benchlake import console
from benchlake.config.board import AGENTIC_SUITES
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.bfcl import leaderboard
from benchlake.ingest.files.json_stream import read_json, read_json_lines
from benchlake.ingest.importer import ImportedFigures, Importer, ImportOptions
from benchlake.ingest.redaction import redact_name
from benchlake.text import read_start
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.figures import Figure

_ROWS = re.compile(r'"rows"\s*:\s*\[.*"(composite|decode|unhappy|decode_json|unhappy_tag)"\s*:', re.DOTALL)
_DECODE = re.compile(r'"decode_tok_s"\s*:\s*\{')
_DECODE_LINES = re.compile(r'"task"\s*:\s*"decode"')
_SIZE = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?) ?([mbt])(?![a-z\d])", re.IGNORECASE)
_MULTIPLES = {"m": 10**6, "b": 10**9, "t": 10**12}


@dataclass(frozen=True, slots=True)
class _SpeedMetric:
    """One speed figure, and what each kind of file calls it."""

    name: str
    unit: str
    in_table: str
    in_decode_file: tuple[str, str]
    in_lines: str


_SPEED_METRICS = (
    _SpeedMetric("decode_tok_s", "tok/s", "decode_tok_s", ("decode_tok_s", "median"), "decode_tok_s_median"),
    _SpeedMetric("ttft_p99_ms", "ms", "ttft_p99", ("ttft_ms", "p99"), "ttft_ms_p99"),
    _SpeedMetric("peak_rss_mib", "MiB", "peak_rss_mb", ("peak_rss_mb", "p99"), "peak_rss_mb_p99"),
)


def detect(path: Path) -> bool:
    start = read_start(path).lstrip()
    if not start.startswith("{"):
        return leaderboard.is_table(start)
    is_table = _ROWS.search(start) is not None and '"label"' in start
    return is_table or _DECODE.search(start) is not None or _is_lines(start)


def read(context: Context, files: Sequence[Path], options: ImportOptions) -> Iterator[ImportedFigures]:
    for path in files:
        if not (start := read_start(path).lstrip()).startswith(("{", "[")):
            figures = list(leaderboard.read_figures(path))
        elif _is_lines(start):
            figures = list(_decode_lines(path))
        else:
            document = _object(read_json(path), str(path))
            figures = list(_table(path, document["rows"]) if "rows" in document else _decode(path, document))
        if not figures:
            raise BenchlakeError(
                f"{path} holds no score and no speed figure. Import the table that it leads to."
            )
        yield ImportedFigures(path, figures)


def _is_lines(start: str) -> bool:
    return _DECODE_LINES.search(start) is not None and '"subtask"' in start


def _table(path: Path, rows: Json) -> Iterator[Figure]:
    if not isinstance(rows, list):
        raise BenchlakeError(f"{path}: `rows` must be a list with one object for each model.")
    labels: set[str] = set()
    for number, entry in enumerate(rows, 1):
        where = f"{path}, row {number}"
        row = _object(entry, where)
        blank = _blank(path, row.get("label"), row.get("params"), where)
        if blank.model in labels:
            raise BenchlakeError(f"{where}: the label {blank.model!r} is used twice. Give each row its own.")
        labels.add(blank.model)
        for benchmark in AGENTIC_SUITES:
            yield from _scores(replace(blank, benchmark=benchmark, unit="%"), row.get(benchmark), where)
        if row.get("decode") is not None:
            speed = _object(row["decode"], f"{where}, decode")
            yield from _speed(blank, {each: speed.get(each.in_table) for each in _SPEED_METRICS}, where)
        elif isinstance(row.get("decode_json"), str):
            yield from _manifest_speed(path, blank, row["decode_json"])
        if (composite := _number(row.get("composite"), f"{where}, composite")) is not None:
            yield replace(blank, benchmark="leaderboard", metric="composite", value=composite)


def _scores(blank: Figure, given: Json, where: str) -> Iterator[Figure]:
    """A benchmark is a bare percentage, or an object of categories with their `avg`."""
    where = f"{where}, {blank.benchmark}"
    named = given if isinstance(given, dict) else {"avg": given}
    found = {key: _number(value, f"{where}.{key}", most=100) for key, value in named.items()}
    average = found.pop("avg", None)
    categories = {key: value for key, value in found.items() if value is not None}
    if average is None:
        if categories:
            console.warn(f"{where} has categories but no `avg`, so it counts as not run.")
    else:
        yield replace(blank, metric="average", value=average)
        if categories and abs((mean := sum(categories.values()) / len(categories)) - average) > 0.1:
            console.warn(f"{where}: `avg` is {average:g}, but its categories average {mean:g}.")
    for category, value in categories.items():
        yield replace(blank, metric=category, value=value)


def _manifest_speed(path: Path, blank: Figure, named: str) -> Iterator[Figure]:
    """A manifest's paths start at its own repository's root, so only the file's name is looked for."""
    beside = path.with_name(PurePosixPath(named).name or path.name)
    if beside == path or not beside.is_file():
        console.warn(f"{path} names {named} for {blank.model!r}, and no such file lies beside it.")
        return
    yield from _decode_figures(blank, _object(read_json(beside), str(beside)), str(beside))


def _decode(path: Path, document: Mapping[str, Json]) -> Iterator[Figure]:
    blank = _blank(path, document.get("label") or document.get("model"), None, str(path))
    return _decode_figures(blank, document, str(path))


def _decode_figures(blank: Figure, document: Mapping[str, Json], where: str) -> Iterator[Figure]:
    values = {}
    for each in _SPEED_METRICS:
        series, statistic = each.in_decode_file
        values[each] = _object(document.get(series) or {}, f"{where}, {series}").get(statistic)
    return _speed(replace(blank, n=_count(document.get("n_runs"))), values, where)


def _decode_lines(path: Path) -> Iterator[Figure]:
    """Lines are appended as a model is measured again, so the last measurement of each is the one kept."""
    latest: dict[str, tuple[Json, Figure, dict[str, Json]]] = {}
    for line, value in read_json_lines(path):
        where = f"{path}, line {line}"
        row = _object(value, where)
        if row.get("task") != "decode":
            continue
        blank = replace(_blank(path, row.get("model_name"), None, where), n=_count(row.get("n_examples")))
        if blank.model not in latest or latest[blank.model][0] != row.get("run_id"):
            latest[blank.model] = (row.get("run_id"), blank, {})
        latest[blank.model][2][str(row.get("subtask"))] = _number(row.get("score"), f"{where}, score")
    for _, blank, scores in latest.values():
        yield from _speed(blank, {each: scores.get(each.in_lines) for each in _SPEED_METRICS}, str(path))


def _speed(blank: Figure, values: Mapping[_SpeedMetric, Json], where: str) -> Iterator[Figure]:
    for metric, given in values.items():
        # These files write 0 for what they could not measure.
        if not (value := _number(given, f"{where}, {metric.name}")):
            continue
        details = dict(blank.details)
        size = int(details.get("parameters", 0)) or _parameters(blank.model)
        # A quarter of a byte a parameter is less than any working quantization needs.
        if metric.name == "peak_rss_mib" and size and value * 2**20 < size / 4:
            details["caveat"] = "memory far below the weights' size"
            console.warn(
                f"{where}: {value:,.0f} MiB is implausible for {blank.model!r}. "
                "The reading is probably of another process than the one that held the weights."
            )
        yield replace(
            blank,
            benchmark="speed",
            metric=metric.name,
            value=value,
            unit=metric.unit,
            lower_is_better=metric.name != "decode_tok_s",
            details=details,
        )


def _blank(path: Path, label: Json, size: Json, where: str) -> Figure:
    """What all of one row's figures share."""
    if not isinstance(label, str) or not label.strip():
        raise BenchlakeError(f"{where}: the model has no label. Give its name as text.")
    details = {"format": "agentic leaderboard"}
    if parameters := _count(size) or _parameters(str(size)):
        details["parameters"] = str(parameters)
    return Figure(
        source=path.name,
        model=redact_name(label.strip()),
        benchmark="",
        metric="",
        value=0.0,
        details=details,
    )


def _parameters(text: str) -> int | None:
    """The count that `12B` or `135M` stands for."""
    match = _SIZE.search(text)
    return _count(round(float(match[1][:12]) * _MULTIPLES[match[2].lower()])) if match else None


def _count(value: Json) -> int | None:
    return value if type(value) is int and 0 < value < 10**15 else None


def _number(value: Json, where: str, most: float = 1e12) -> float | None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if type(value) not in (int, float) or not 0 <= value <= most:
        raise BenchlakeError(
            f"{where}: {repr(value)[:60]} is not a number from 0 to {most:g}. Mend it, or write null."
        )
    return float(value)


def _object(value: Json, where: str) -> dict[str, Json]:
    if not isinstance(value, dict):
        raise BenchlakeError(f"{where}: expected a JSON object, and found {repr(value)[:60]}.")
    return value


IMPORTER = Importer(detect, read)
