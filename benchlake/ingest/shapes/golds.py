"""Golds that a tool wrote in its own notation. Each rule looks at all of a file's golds together."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from benchlake.console import note
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.shapes.literals import json_value, nested
from benchlake.ingest.shapes.tools import with_gold_calls, with_json_schemas
from benchlake.scoring.task import Task
from benchlake.suites.case import Case


def with_plain_golds(cases: Sequence[Case], source: str, task: Task | None) -> Sequence[Case]:
    """`task` is the one that the user chose, if any. Their own scorer gets each gold as it was written."""
    has_tools = any(case.tools for case in cases)
    if has_tools:
        cases = with_json_schemas(cases, source)
    if task and task.source_sha256:
        return cases
    if _are_quoted(cases):
        note(f"{source}: the golds are JSON text, as `benchlake sql` writes them, and lose their quotes.")
        cases = _converted(cases, json_value)
    elif _are_python_values(cases) and _is_accepted(task, _converted(cases[:1], nested)):
        note(f"{source}: the golds are Python lists or dicts, and are read as JSON.")
        cases = _converted(cases, nested)
    if has_tools and (task is None or task.reads_calls):
        cases = with_gold_calls(cases, source, expects_calls=task is not None)
    return cases


def _are_quoted(cases: Sequence[Case]) -> bool:
    golds = [case.target for case in cases if case.target is not None]
    return all(json_value(gold) is not None for gold in golds) and any(gold.startswith('"') for gold in golds)


def _are_python_values(cases: Sequence[Case]) -> bool:
    is_nested = all(isinstance(c.target, str) and not isinstance(nested(c.target), str) for c in cases)
    return is_nested and any(json_value(case.target) is None for case in cases)


def _converted(cases: Sequence[Case], read: Callable[[Json], Json]) -> list[Case]:
    return [replace(case, target=read(case.target)) for case in cases]


def _is_accepted(task: Task | None, cases: Sequence[Case]) -> bool:
    try:
        return task is None or bool(task.prepare_all(cases))
    except BenchlakeError:
        return False
