"""Carry out a bench, and go on from where an interrupted one stopped."""

from pathlib import Path

from benchlake.console import note, warn
from benchlake.errors import BenchlakeError
from benchlake.hashing import sha256_text
from benchlake.jobs.bench.estimate import in_words, probe
from benchlake.jobs.bench.steps import Bench, BenchOptions, Step, Unavailable
from benchlake.runners.endpoint.failures import ServerUnusable
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.models import open_runner
from benchlake.runners.runner import Runner
from benchlake.warehouse.boards import find_board
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.names import check_name
from benchlake.warehouse.evidence.provenance import Provenance
from benchlake.warehouse.store.lake import new_id


def run_bench(context: Context, options: BenchOptions, *, dry_run: bool = False) -> None:
    with context.warehouse() as warehouse:
        board = find_board(warehouse, options.board)
    runner = open_runner(options.model)
    provenance = runner.describe()
    # Another system prompt makes another row, and does not replace the model's own.
    suffix = "" if (system := options.prompting.system) is None else f" (prompt {sha256_text(system)[:6]})"
    label = options.label or f"{provenance.label}{suffix}"
    check_name("leaderboard row", label)
    bookmark = _bookmark(context, provenance, label, options)
    is_resumed = bookmark.is_file() and not options.fresh
    invocation = (bookmark.read_text(encoding="utf-8") if is_resumed else "") or new_id()
    steps = list(Bench(context, options, runner, label, invocation).steps(board))
    done = _finished(context, invocation)
    waiting = [step for step in steps if isinstance(step, Step) and step.key not in done]
    _announce(runner, label, steps, waiting)
    if dry_run:
        return
    bookmark.parent.mkdir(parents=True, exist_ok=True)
    bookmark.write_text(invocation, encoding="utf-8")
    reasons = {step.title: step.reason for step in steps if isinstance(step, Unavailable)}
    failures = []
    for step in waiting:
        try:
            step.run()
        except ServerUnusable:
            raise
        except BenchlakeError as error:
            reasons[step.title] = str(error)
            failures.append(error)
    if len(reasons) == len(steps):
        raise BenchlakeError(f"No part of the bench could run. {next(iter(failures or reasons.values()))}")
    for title, reason in reasons.items():
        warn(f"{title} did not run, and shows as a dash. {reason}")
    if any(key.startswith("retry") for key in _finished(context, invocation)):
        warn("Some requests failed in an outage and count as wrong. The same command retries them.")
    elif provenance.weights_sha256 is None:
        # A server may hold other weights tomorrow, so a finished bench of one is never reused.
        bookmark.unlink(missing_ok=True)


def _bookmark(context: Context, provenance: Provenance, label: str, options: BenchOptions) -> Path:
    """The file that holds the invocation's id, so that a resumed bench is still one invocation."""
    # A server that benchlake starts has another port each time, so its files stand for it.
    model = (
        options.model.url if isinstance(options.model, Endpoint) and not options.model.files else provenance
    )
    user = options.user and (options.user.files or options.user)
    settings = (options.is_quick, options.prompting, user, options.declared_memory_mib)
    asked = (model, options.model.model, label, settings)
    return context.cache / "bench" / sha256_text(repr(asked))[:24]


def _finished(context: Context, invocation: str) -> set[str]:
    with context.warehouse() as warehouse:
        return {row["step"] for row in warehouse.select("bench_steps", invocation=invocation)}


def _announce(runner: Runner, label: str, steps: list[Step | Unavailable], waiting: list[Step]) -> None:
    if waiting:
        note(f"Timing a few requests to {label}, to estimate the whole.")
        pace = probe(runner)
    workloads = {step.title: step.workload() for step in waiting}
    width = max(len(step.title) for step in steps)
    for step in steps:
        if isinstance(step, Unavailable):
            plan = f"cannot run. {step.reason}"
        elif workload := workloads.get(step.title):
            plan = f"{workload.size}, about {in_words(pace.seconds(workload))}"
        else:
            plan = "already done (--fresh runs it again)"
        note(f"  {step.title:<{width}}  {plan}")
    if waiting:
        total = in_words(sum(map(pace.seconds, workloads.values())))
        note(f"Estimated time: roughly {total}. If it is stopped, the same command resumes.")
