"""A tau-bench result file as a run on the full grid of tasks and trials."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, sha256_file
from benchlake.ingest.importer import ImportedRun, ImportOptions
from benchlake.ingest.tau.results import Results
from benchlake.ingest.tau.tasks import known_suites, named_ids, standard_ids, suite_for
from benchlake.ingest.tau.tau1 import read_tau1
from benchlake.ingest.tau.tau2 import read_tau2
from benchlake.suites.case import Suite
from benchlake.text import read_start
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import list_runs
from benchlake.warehouse.evidence.suites import list_suites


def detect(path: Path) -> bool:
    start = _start(path)
    keys = set(re.findall(r'(?<!\\)"(\w+)"\s*:', start))
    if start.startswith("["):
        return "traj" in keys or {"task_id", "reward", "info"} <= keys
    is_later = "simulations" in keys or ("user_info" in keys and bool({"num_trials", "agent_info"} & keys))
    return start.startswith("{") and is_later


def read(context: Context, paths: Sequence[Path], options: ImportOptions) -> Iterator[ImportedRun]:
    known, taken = known_suites(context), [suite.name for suite in list_suites(context)]
    imported = {(run.spec.identity, run.entry.facts["suite_sha256"]) for run in list_runs(context)}
    files = [read_tau1(path) if _start(path).startswith("[") else read_tau2(path) for path in paths]
    # The fullest file goes first, so that an unfinished one can join its suite.
    for results in sorted(files, key=lambda results: -len(results.tasks)):
        _check_episodes(results)
        identity = sha256_file(results.path)
        # A file that was imported before keeps its suite, even if a fuller one has come since.
        earlier = [suite for suite in known if (identity, suite.sha256) in imported]
        suite = suite_for(results, earlier or known, taken)
        if options.suite:
            suite = replace(suite, name=options.suite)
        known.append(suite)
        taken.append(suite.name)
        yield _run(results, suite, identity)


def _start(path: Path) -> str:
    return read_start(path).lstrip("\ufeff \t\r\n")


def _check_episodes(results: Results) -> None:
    if not results.episodes:
        raise BenchlakeError(
            f"{results.path} holds no episodes. Give the file that has the `simulations`; "
            "voice runs, which keep them in a folder, are not read."
        )
    (task, trial), count = Counter((each.case_id, each.trial) for each in results.episodes).most_common(1)[0]
    if count > 1:
        raise BenchlakeError(
            f"{results.path} has {count} episodes of task {task!r}, trial {trial}. "
            "Keep one, or renumber the trials."
        )


def _run(results: Results, suite: Suite, identity: str) -> ImportedRun:
    path, everything = results.path, [case.id for case in suite.cases]
    declared = named_ids(results) if results.planned_tasks else everything
    trials = max(results.planned_trials or 1, 1 + max(each.trial for each in results.episodes))
    planned, played = len(declared) * trials, len(results.episodes)
    if played < planned:
        warn(
            f"{path} is incomplete: it has {played:,} of {planned:,} episodes "
            f"({len(declared):,} tasks, {trials} trial(s)). It is stored, but gets no score and no rank."
        )
    is_unchecked = results.planned_tasks is None and standard_ids(results) is None
    details = {**results.details, "user_simulator": results.user_simulator}
    spec = RunSpec(
        name=path.name.removesuffix(".gz").removesuffix(".json")[:150].strip() or "tau",
        provenance=Provenance(
            runner="tau",
            model=results.agent,
            decoding=_known(results.decoding),
            details=_known(details),
        ),
        trials=trials,
        identity=identity,
        caveats=[*results.caveats, *(["task list unknown"] if is_unchecked else [])],
        is_complete=played == planned,
    )
    return ImportedRun(
        path, suite, spec, results.episodes, declared if len(declared) < len(everything) else None
    )


def _known(facts: Mapping[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in facts.items() if value is not None}
