"""Remove and restore, which append a record, and purge, which deletes."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from benchlake.console import warn
from benchlake.errors import BenchlakeError, first_few
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence import shards
from benchlake.warehouse.evidence.names import check_name
from benchlake.warehouse.evidence.runs import require_free_name
from benchlake.warehouse.store.catalogue import Catalogue, Entry, matching
from benchlake.warehouse.store.record import RECORDS

_OTHER_KINDS = ("speed", "figure", "patch")
"""What can be withdrawn besides a run."""


@dataclass(frozen=True, slots=True)
class Purge:
    entries: Sequence[Entry]
    """Runs come before their suites, so that an interrupted purge leaves no run without its suite."""
    shard_paths: Sequence[str]

    def describe(self) -> list[str]:
        lines = [f"the {entry.kind} {entry.name} ({entry.id})" for entry in self.entries]
        return lines + ([f"{len(self.shard_paths)} files of unfinished runs"] if self.shard_paths else [])


def remove(context: Context, references: Sequence[str]) -> list[Entry]:
    entries = {entry.id: entry for entry in (_find(context, name, removed=False) for name in references)}
    with context.lake.transaction():
        return [context.lake.amend(entry, "remove", is_removed=True) for entry in entries.values()]


def restore(context: Context, reference: str, name: str | None = None, record: str | None = None) -> Entry:
    """Restore a removed run, resolve a fork by choosing a `record`, or resolve a name clash by renaming."""
    catalogue = context.lake.catalogue()
    clashing = matching((entry for entry in catalogue.entries if entry.has_name_clash), reference)
    if name and clashing and not record:
        entry = catalogue.find(clashing[0].kind, reference)
        entry.require_sound()
        _require_free_name(context, entry.kind, name)
        return context.lake.amend(entry, "rename", facts={"name": name})
    suites = matching(catalogue.of_kind("suite"), reference) if record else []
    forked = [suite for suite in suites if len(suite.heads) > 1]
    entry = forked[0] if forked else _find(context, reference, removed=None if record else True)
    if record:
        chosen = [past for past in entry.history if past.name.sha256.startswith(record)]
        if len(chosen) != 1:
            hashes = first_few([head.name.sha256[:12] for head in entry.heads])
            raise BenchlakeError(f"{record!r} is not one record of {entry.name!r}. Its latest are {hashes}.")
        entry = replace(entry, heads=chosen)
    elif len(entry.heads) > 1:
        entry.require_sound()
    if entry.facts and (name or not record):
        _require_free_name(context, entry.kind, name or entry.facts.get("name", ""))
    return context.lake.amend(entry, "restore", facts={"name": name} if name else None)


def _require_free_name(context: Context, kind: str, name: str) -> None:
    if kind == "run":
        require_free_name(context, name)
    elif kind == "suite":
        check_name(kind, name)
        if any(suite.answers_to(name) for suite in context.lake.entries(kind)):
            raise BenchlakeError(f"A suite named {name!r} exists. Choose another --name.")


def plan_purge(context: Context, runs: Sequence[str], suites: Sequence[str], unfinished: bool) -> Purge:
    """List what would be deleted. Purging a suite also purges its runs."""
    catalogue = context.lake.catalogue()
    purged_suites = {entry.id: entry for entry in (catalogue.find("suite", name) for name in suites)}
    purged = {entry.id: entry for entry in (_find(context, name, removed=None) for name in runs)}
    for run in catalogue.of_kind("run", removed=None):
        if run.facts.get("suite_id") in purged_suites:
            purged[run.id] = run
    _warn_of_copies(catalogue, {**purged, **purged_suites})
    stems = tuple(
        f"{shards.FOLDER}/{plan.identity[:32]}"
        for plan in shards.list_unfinished(context.lake)
        if plan.suite_id in purged_suites
    )
    paths = [
        path for path in context.lake.private.stamps(shards.FOLDER) if unfinished or path.startswith(stems)
    ]
    if not (purged or purged_suites or paths):
        raise BenchlakeError("There is nothing to purge. Name a run, a --suite, or --unfinished.")
    return Purge([*purged.values(), *purged_suites.values()], paths)


def _warn_of_copies(catalogue: Catalogue, purged: Mapping[str, Entry]) -> None:
    """Name the suites and runs that stay, and hold some of what is being deleted."""
    latest_ids = {entry.latest_id or entry.id for entry in purged.values()}
    for suite in catalogue.of_kind("suite"):
        if (suite.latest_id or suite.id) in latest_ids and suite.id not in purged:
            which = "earlier" if suite.latest_id else "latest"
            warn(f"The {which} version {suite.name} stays. To delete it too, add --suite {suite.name}.")
    for run in catalogue.of_kind("run", removed=None):
        details = run.facts.get("provenance", {}).get("details", {})
        sources = {
            "examples from": run.facts.get("run", {}).get("prompt", {}).get("shots_suite_id"),
            "outputs of": details.get("continued_from") or details.get("reused_from"),
        }
        for part, source in sources.items():
            if source in purged and run.id not in purged:
                copied = f"{part} {purged[source].name}"
                warn(f"The run {run.name} stays, and holds {copied}. To delete it too, add its name.")


def purge(context: Context, plan: Purge) -> None:
    lake = context.lake
    suites = {entry.id for entry in plan.entries if entry.kind == "suite"}
    for entry in plan.entries:
        if entry.kind == "run" and entry.facts and entry.facts["suite_id"] not in suites:
            # Purging must not make a held-out split look less used than it is.
            use = {
                "suite_sha256": entry.facts["suite_sha256"],
                "invocation": entry.facts["run"]["invocation"],
            }
            lake.create("purge", {**use, "created_at": entry.created_at}, id=entry.id)
        _delete(context, entry)
    for path in plan.shard_paths:
        lake.private.delete(path)
    shutil.rmtree(context.cache, ignore_errors=True)


def _delete(context: Context, entry: Entry) -> None:
    """Delete files, then records from the oldest, so that an interruption cannot revive an older state."""
    lake = context.lake
    for storage in (lake.public, lake.private):
        for path in lake.table_stamps(storage):
            if path.partition("/")[2].startswith(f"{entry.id}-"):
                storage.delete(path)
    readable = [record.name.path for record in entry.history]
    stem = f"{RECORDS}/{entry.kind}-{entry.id}-"
    for path in readable + [
        p for p in lake.public.stamps(RECORDS) if p.startswith(stem) and p not in readable
    ]:
        lake.public.delete(path)


def _find(context: Context, reference: str, *, removed: bool | None) -> Entry:
    catalogue = context.lake.catalogue()
    try:
        return catalogue.find("run", reference, removed=removed)
    except BenchlakeError:
        for kind in _OTHER_KINDS:
            with suppress(BenchlakeError):
                return catalogue.find(kind, reference, removed=removed)
        raise
