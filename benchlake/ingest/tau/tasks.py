"""Tasks as cases, and a domain's tasks as a suite."""

import json
from collections.abc import Sequence
from dataclasses import replace

from benchlake.benchmarks.tau import TASK_COUNTS
from benchlake.hashing import Json
from benchlake.ingest.tau.results import Results
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import list_suites, load_suite

DO_NOTHING = "do_nothing"
"""The tag that says whether an agent that does nothing `passes` or `fails` a task."""

# Both domains number their tasks from 0.
_TAU1_TASK_COUNTS = {"airline": 50, "retail": 115}
_READ_ONLY_TOOLS = ("get_", "find_", "list_", "search_", "calculate", "think", "transfer_to_human_agents")


def task_case(task_id: str, instruction: str, target: dict[str, Json], passes_idle: bool | None) -> Case:
    """The case's message is the brief of the simulated user; the agent never sees it."""
    tags = {} if passes_idle is None else {DO_NOTHING: "passes" if passes_idle else "fails"}
    # A case must be strict JSON, and Python's own writer lets NaN into these files.
    strict = json.loads(json.dumps(target), parse_constant=str)
    return Case(task_id, [{"role": "user", "content": instruction}], strict, tags=tags)


def changes_database(actions: Sequence[dict[str, Json]]) -> bool:
    return any(not str(action["name"]).startswith(_READ_ONLY_TOOLS) for action in actions)


def standard_ids(results: Results) -> list[str] | None:
    """The ids of the domain's published tasks, where the file holds no others."""
    counts = _TAU1_TASK_COUNTS if results.version == "tau1" else TASK_COUNTS
    ids = [str(number) for number in range(counts.get(results.domain or "", 0))]
    return ids if ids and set(named_ids(results)) <= set(ids) else None


def named_ids(results: Results) -> list[str]:
    return list(dict.fromkeys([*results.tasks, *(episode.case_id for episode in results.episodes)]))


def known_suites(context: Context) -> list[Suite]:
    stored = (each for each in list_suites(context) if each.facts.source == "tau-bench")
    return [load_suite(context, each) for each in stored if each.facts.disclosure == "open"]


def suite_for(results: Results, known: Sequence[Suite], taken: Sequence[str]) -> Suite:
    """A known suite that agrees with every task that the file defines, or else a new one.

    A file need not define every task: tau1 leaves out those that crashed or were never played. The suite
    still has a case for each, since the domain is the denominator.
    """
    standard = standard_ids(results)
    ids = standard or named_ids(results)
    details = {"version": results.version, "domain": results.domain or "unknown"}
    for suite in sorted(known, key=lambda suite: sum(case.target is None for case in suite.cases)):
        cases = {case.id: case for case in suite.cases}
        is_alike = dict(suite.facts.details) == details and cases.keys() == set(ids)
        if is_alike and all(
            cases[key].canonical() == case.canonical() for key, case in results.tasks.items()
        ):
            return suite
    name = f"{results.version}/{details['domain']}"
    facts = SuiteFacts(
        "imported",
        source="tau-bench",
        licence="MIT" if standard else None,
        benchmark="tau" if standard else None,
        details=details,
    )
    suite = Suite(name, [results.tasks.get(key) or _undefined(name, key) for key in ids], facts)
    if len(results.tasks) < len(ids):
        return replace(suite, name=f"{name}-partial-{suite.sha256[:8]}")
    return replace(suite, name=f"{name}-{suite.sha256[:8]}") if name in taken else suite


def _undefined(suite_name: str, task_id: str) -> Case:
    text = f"Task {task_id} of {suite_name}, which the result file does not define."
    return Case(task_id, [{"role": "user", "content": text}], None)
