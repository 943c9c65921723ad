"""Carry runs over to their suite's latest version with no model: the same outputs, scored by the new gold."""

import re
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.formatting import plural
from benchlake.hashing import sha256_text
from benchlake.runners.continuation import PARENT, naming_parent
from benchlake.runners.kept_outputs import kept_outputs
from benchlake.runners.prompts import Prompting, Prompts, build_prompts
from benchlake.scoring.likelihood import scored_part
from benchlake.scoring.outputs import unfinished
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Suite, privacy
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import (
    StoredRun,
    free_name,
    is_rescorable,
    list_runs,
    load_outputs,
    store_run,
)
from benchlake.warehouse.evidence.suites import StoredSuite, find_suite, has_cases, load_suite
from benchlake.warehouse.store.lake import Lake
from benchlake.warehouse.store.storage import Folder
from benchlake.warehouse.store.versions import version_name


class Carried(NamedTuple):
    context: Context
    """The workspace to read the runs from. They keep their names and ids in it."""
    note: str | None = None
    is_partial: bool = False
    """Whether the runs differ in their cases only because some lack the new ones."""


class _NotCarried(BenchlakeError):
    """Its message is a clause that gives the reason."""


@contextmanager
def on_latest_version(context: Context, runs: Sequence[StoredRun], *, overlap: bool) -> Iterator[Carried]:
    """The runs as they score on their suite's latest version, in a scratch lake. Nothing is stored."""
    suites = {run.id: find_suite(context, run.suite_id) for run in runs}
    older = [run for run in runs if not suites[run.id].is_latest]
    if not older or len({suite.latest_id for suite in suites.values()}) > 1:
        yield Carried(context)
        return
    latest = find_suite(context, suites[older[0].id].latest_id)
    versions = " and ".join(dict.fromkeys(suites[run.id].name for run in older))
    try:
        outputs = {run.id: _outputs_on(context, run, latest) for run in runs}
    except _NotCarried as reason:
        why = f"the runs were not carried over to the latest version of {latest.name}, because {reason}."
        if len({suite.sha256 for suite in suites.values()}) > 1 and not overlap:
            raise BenchlakeError(f"The cases differ, and {why} {_remedy(latest, older[0])}") from None
        yield Carried(context, f"This rests on {versions}: {why}")
        return
    covered = [{output.case_id for output in each} for each in outputs.values()]
    names = list(dict.fromkeys(run.name for run in older))
    note = (
        f"{' and '.join(names)} ran on {versions}, and {'were' if names[1:] else 'was'} carried over to "
        f"version {latest.version}: the same outputs, rescored with its gold."
    )
    n_lacking = latest.n - len(set.intersection(*covered))
    is_partial = n_lacking > 0 and all(run.spec.selection is None for run in runs)
    if is_partial:
        note += f" That leaves out {plural(n_lacking, 'changed or new case')}. {_remedy(latest, older[0])}"
    elif n_lost := max(run.entry.facts["n"] - len(outputs[run.id]) // run.spec.trials for run in runs):
        note += f" That leaves out {plural(n_lost, 'changed or removed case')}."
    with context.warehouse() as warehouse:
        searches = warehouse.select("prompt_searches", run_id=list(suites))
    tried = {row["run_id"]: {"prompts_tried": row["n_prompts"]} for row in searches if row["n_prompts"] > 1}
    with tempfile.TemporaryDirectory(prefix="benchlake-") as folder:
        scratch = _scratch(context, latest, Path(folder))
        for run in {run.id: run for run in runs}.values():
            into = replace(context, lake=scratch.lake)
            _store(into, run, latest, outputs[run.id], run.name, run.id, tried.get(run.id))
        yield Carried(scratch, note, is_partial)


def carry_over(context: Context, latest: StoredSuite) -> list[tuple[StoredRun, StoredRun | None]]:
    """Copy to this version each run of an earlier one that still answers every case, and rescore it.

    Returns each run with its copy, or with None. Samples, patch arms and runs that were already continued
    are skipped.
    """
    runs = [run for run in list_runs(context) if run.entry.is_usable]
    suites = {suite.id: suite.latest_id for suite in context.lake.entries("suite")}
    parents = {run.spec.provenance.details.get(PARENT) for run in runs}
    found: list[tuple[StoredRun, StoredRun | None]] = []
    for run in runs:
        if suites[run.suite_id] != latest.id or run.id in parents or run.spec.arm or run.spec.selection:
            continue
        try:
            outputs = _outputs_on(context, run, latest)
            if n_lacking := latest.n - len({output.case_id for output in outputs}):
                raise _NotCarried(f"it lacks {plural(n_lacking, 'changed or new case')}")
        except _NotCarried as reason:
            warn(f"{run.name} was not carried over, because {reason}. {_remedy(latest, run)}")
            found.append((run, None))
            continue
        name = free_name(context, version_name(re.sub(r"@v\d+$", "", run.name)[:180], latest.version))
        found.append((run, _store(context, run, latest, outputs, name)))
    return found


def _outputs_on(context: Context, run: StoredRun, latest: StoredSuite) -> list[Output]:
    own = find_suite(context, run.suite_id)
    if not (is_rescorable(context, run) and has_cases(context, latest)):
        raise _NotCarried("this copy of the lake lacks the private files")
    if run.scorer != own.scorer or own.facts.scorer != latest.facts.scorer:
        raise _NotCarried("the scorers differ")
    if privacy(own.facts.disclosure) > privacy(latest.facts.disclosure):
        raise _NotCarried("that would publish private outputs")
    old, new = load_suite(context, own), load_suite(context, latest)
    outputs = load_outputs(context, run, old)
    if own.id == latest.id:
        return outputs
    if run.spec.until_decided:
        raise _NotCarried(f"{run.name} stopped early on scores from the earlier gold")
    asked = _prompts(context, run, old, has_default=True)
    sha256 = None if asked.system_prompt is None else sha256_text(asked.system_prompt)
    # The suite's instruction, such as its list of labels, matters only to a run that was given it.
    has_default = sha256 == run.spec.provenance.system_prompt_sha256
    asked, wanted = (_prompts(context, run, suite, has_default=has_default) for suite in (old, new))
    kept = kept_outputs(outputs, old, asked.requests, new, wanted.requests)
    if run.is_judged:
        if (old.facts.rubric, tuple(old.facts.extract)) != (new.facts.rubric, tuple(new.facts.extract)):
            raise _NotCarried("the judge's rubric or rules changed")
        # A changed gold needs the judge again.
        waiting = {output.case_id for output in kept if not (output.judge or unfinished(output))}
        kept = [output for output in kept if output.case_id not in waiting]
    if not kept:
        is_reworded = asked.system_prompt != wanted.system_prompt
        raise _NotCarried(
            "the labels or instruction in every prompt changed" if is_reworded else "no case is the same"
        )
    return kept


def _prompts(context: Context, run: StoredRun, suite: Suite, *, has_default: bool) -> Prompts:
    task, options = context.task(suite.facts.scorer), run.spec.scorer_options
    if (part := scored_part(options)) in task.by_likelihood:
        task = task.by_likelihood[str(part)](task)
    if not run.spec.provenance.details.get("own_prompt") and not has_default:
        # Whatever an imported run was asked, it saw the cases' own system message.
        task = replace(task, has_pinned_prompt=False)
    prompting = Prompting(None if has_default else "", options.get("tool_mode", "auto"))
    return build_prompts(task, suite, suite.cases, prompting, takes_tools=True)


def _store(
    context: Context,
    run: StoredRun,
    latest: StoredSuite,
    outputs: Sequence[Output],
    name: str,
    run_id: str | None = None,
    prompt_facts: Mapping[str, int] | None = None,
) -> StoredRun:
    # It shares its parent's invocation, since no model saw the cases again.
    spec = replace(run.spec, name=name, identity=None, invocation=run.spec.invocation or run.id)
    spec = replace(spec, prompt={**spec.prompt, **(prompt_facts or {})})
    spec = spec if run_id else naming_parent(spec, run)
    return store_run(context, latest, spec, outputs, {output.case_id for output in outputs}, run_id)


def _scratch(context: Context, suite: StoredSuite, folder: Path) -> Context:
    source, lake = context.lake, Lake(Folder(folder / "lake"), Folder(folder / "private"), folder / "cache")
    for record in suite.entry.history:
        lake.write(lake.public, record.name.path, source.public.read(record.name.path))
        for file in filter(source.holds, record.files):
            lake.write(lake.storage_of(file), file.path, source.read(file))
    return Context(folder, context.config, lake)


def _remedy(latest: StoredSuite, run: StoredRun) -> str:
    suite = shlex.quote(latest.name)
    if run.spec.provenance.runner not in ("local", "endpoint"):
        return f"For the whole suite, run or import {run.name} again on {suite}."
    return f"For the whole suite: benchlake run MODEL --suite {suite} --continue {shlex.quote(run.name)}"
