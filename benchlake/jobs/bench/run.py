"""Carry out a bench, and go on from where an interrupted one stopped."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.console import note, warn
from benchlake.errors import BenchlakeError
from benchlake.hashing import sha256_text
from benchlake.jobs.bench.estimate import estimate, in_words, probe
from benchlake.jobs.bench.options import BenchOptions
from benchlake.jobs.bench.steps import Step, SuiteWork, Unavailable, Work, find_board, plan_steps
from benchlake.jobs.speed import SpeedOptions, measure_speed
from benchlake.jobs.tau import TauOptions, run_tau
from benchlake.runners.endpoint.failures import ServerUnusable
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.execute import execute
from benchlake.runners.local.runner import LocalRunner
from benchlake.runners.models import open_runner
from benchlake.runners.runner import Runner
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.names import check_name
from benchlake.warehouse.evidence.provenance import Provenance
from benchlake.warehouse.store.lake import new_id


def run_bench(context: Context, options: BenchOptions, *, dry_run: bool = False) -> None:
    board = find_board(context, options.board)
    runner = open_runner(options.model)
    provenance = runner.describe()
    label = options.label or _default_label(provenance, options)
    check_name("leaderboard row", label)
    bookmark = _bookmark(context, provenance, label, options)
    is_resumed = bookmark.is_file() and not options.fresh
    invocation = (bookmark.read_text(encoding="utf-8") if is_resumed else "") or new_id()
    steps = list(plan_steps(context, board, options))
    done = _finished(context, invocation)
    waiting = [step for step in steps if _key(step.work) not in done]
    _announce(context, runner, label, steps, waiting)
    if dry_run:
        return
    bookmark.parent.mkdir(parents=True, exist_ok=True)
    bookmark.write_text(invocation, encoding="utf-8")
    reasons = {step.title: step.work.reason for step in steps if isinstance(step.work, Unavailable)}
    failures = []
    for step in waiting:
        try:
            _carry_out(context, runner, options, step.work, label, invocation)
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


def _default_label(provenance: Provenance, options: BenchOptions) -> str:
    """Another system prompt makes another row, and does not replace the model's own."""
    system = options.prompting.system
    return f"{provenance.label}" + ("" if system is None else f" (prompt {sha256_text(system)[:6]})")


def _bookmark(context: Context, provenance: Provenance, label: str, options: BenchOptions) -> Path:
    """The file that holds the invocation's id, so that a resumed bench is still one invocation."""
    model = options.model.url if isinstance(options.model, Endpoint) else provenance
    asked = (
        model,
        options.model.model,
        label,
        options.preset,
        options.prompting,
        options.user,
        options.declared_memory_mib,
    )
    return context.cache / "bench" / sha256_text(repr(asked))[:24]


def _finished(context: Context, invocation: str) -> set[str]:
    with context.warehouse() as warehouse:
        return {row["step"] for row in warehouse.select("bench_steps", invocation=invocation)}


def _key(work: Work) -> str | None:
    """As in the `bench_steps` view."""
    if isinstance(work, SuiteWork):
        return f"suite {work.suite.id}"
    if isinstance(work, TauOptions):
        return f"tau {work.domain}"
    return "speed" if isinstance(work, SpeedOptions) else None


def _announce(
    context: Context, runner: Runner, label: str, steps: Sequence[Step], waiting: Sequence[Step]
) -> None:
    runnable = [step for step in waiting if not isinstance(step.work, Unavailable)]
    estimates = {}
    if runnable:
        note(f"Timing a few requests to {label}, to estimate the whole.")
        pace = probe(runner)
        estimates = {step.title: estimate(context, runner, step.work, pace) for step in runnable}
    width = max(len(step.title) for step in steps)
    for step in steps:
        if isinstance(step.work, Unavailable):
            plan = f"cannot run. {step.work.reason}"
        elif found := estimates.get(step.title):
            plan = f"{found.size}, about {in_words(found.seconds)}"
        else:
            plan = "already done (--fresh runs it again)"
        note(f"  {step.title:<{width}}  {plan}")
    if estimates:
        total = in_words(sum(found.seconds for found in estimates.values()))
        note(f"Estimated time: roughly {total}. If it is stopped, the same command resumes.")


def _carry_out(
    context: Context, runner: Runner, options: BenchOptions, work: Work, label: str, invocation: str
) -> None:
    if isinstance(work, SpeedOptions):
        if isinstance(runner, LocalRunner):
            # Speed is measured in a process of its own, which must not compete with this one for memory.
            runner.unload()
        measure_speed(context, options.model, replace(work, label=label, invocation=invocation))
    elif isinstance(work, SuiteWork):
        # A server is asked anew what it serves, so that a change between suites is recorded.
        current = open_runner(options.model) if isinstance(options.model, Endpoint) else runner
        execute(
            context,
            work.suite,
            current,
            replace(work.options, label=label, invocation=invocation, fresh=options.fresh),
        )
    elif isinstance(work, TauOptions) and isinstance(options.model, Endpoint):
        run_tau(
            context, options.model, replace(work, label=label, invocation=invocation, fresh=options.fresh)
        )
