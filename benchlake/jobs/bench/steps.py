"""The steps of a bench: what a board needs, and for each either how to run it or why it cannot run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from benchlake.config.board import Board
from benchlake.errors import BenchlakeError, suggest
from benchlake.ingest.bfcl import suites as bfcl
from benchlake.jobs.bench.options import BenchOptions
from benchlake.jobs.speed import SpeedOptions
from benchlake.jobs.tau import DOMAINS, TauOptions, find_tau
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.plan import RunOptions, default_decoding
from benchlake.suites.builtin import unhappy
from benchlake.suites.selection import Selection
from benchlake.warehouse.boards import TITLES, list_boards
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import (
    StoredSuite,
    find_suite,
    has_cases,
    list_suites,
    load_suite,
    store_suite,
)

_UNHAPPY_CLASSES = {"ambiguous", "out_of_scope", "destructive"}


@dataclass(frozen=True, slots=True)
class SuiteWork:
    suite: StoredSuite
    options: RunOptions


@dataclass(frozen=True, slots=True)
class Unavailable:
    reason: str
    """With the remedy."""


Work: TypeAlias = SpeedOptions | SuiteWork | TauOptions | Unavailable


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    work: Work


def find_board(context: Context, name: str) -> Board:
    with context.warehouse() as warehouse:
        boards = {board.name: board for board in list_boards(warehouse)}
    if name not in boards:
        raise BenchlakeError(f"There is no leaderboard named {name!r}.{suggest(name, boards)}")
    return boards[name]


def plan_steps(context: Context, board: Board, options: BenchOptions) -> Iterator[Step]:
    """Speed comes first, before the suites have warmed a cache or grown the server's memory."""
    if board.needs_speed:
        preset = options.preset
        yield Step(
            "speed",
            SpeedOptions(
                preset.speed_requests, preset.speed_tokens, options.pid, options.declared_memory_mib
            ),
        )
    # tau-bench is by far the longest, so an interruption then leaves the most behind.
    for component in sorted(board.suites, key=lambda name: name == "tau"):
        title = TITLES.get(component, component)
        try:
            if component == "tau":
                yield from [Step(f"{title} {domain}", _tau(options, domain)) for domain in DOMAINS]
            else:
                yield Step(title, _suite_work(context, component, options))
        except BenchlakeError as error:
            yield Step(title, Unavailable(str(error)))


def _tau(options: BenchOptions, domain: str) -> TauOptions:
    if not isinstance(options.model, Endpoint):
        raise BenchlakeError(
            "It needs a server that returns tool calls, and a model to play the customer. Serve this model "
            "(llama-server, vLLM or Ollama), then add --endpoint URL and --user-model NAME."
        )
    if options.user is None:
        raise BenchlakeError(
            "It needs a model to play the customer. Add --user-model NAME, with --user-endpoint URL if "
            "another server has it."
        )
    find_tau(options.tau2)
    return TauOptions(domain, options.user, limit=options.preset.tau_per_domain, executable=options.tau2)


def _suite_work(context: Context, component: str, options: BenchOptions) -> SuiteWork:
    preset = options.preset
    if component == "bfcl":
        with context.warehouse() as warehouse:
            averaged = {row["category"] for row in warehouse.select("bfcl_formulas", figure="average")}
        suite, scenarios = _benchmark_suite(context, "bfcl", averaged)
        selection = (
            Selection(scenarios, per_scenario=preset.bfcl_per_category)
            if preset.bfcl_per_category
            else Selection()
        )
    elif component == "unhappy":
        suite, _ = _benchmark_suite(context, "unhappy", _UNHAPPY_CLASSES)
        selection = Selection(per_scenario=preset.unhappy_per_class)
    else:
        suite, selection = find_suite(context, component), Selection(limit=preset.other_cases)
        if suite.facts.scorer == "imported":
            raise BenchlakeError(
                "Its verdicts come from another tool. Run that tool, and import its log with --label."
            )
    decoding = default_decoding(suite)
    decoding = replace(
        decoding,
        max_new_tokens=min(decoding.max_new_tokens, preset.max_new_tokens or decoding.max_new_tokens),
    )
    # Only these scorers read calls; the others would refuse a setting that was not meant for them.
    reads_calls = suite.facts.scorer in ("bfcl", "tool-calls")
    prompting = (
        options.prompting if reads_calls else replace(options.prompting, tool_mode="auto", call_format="auto")
    )
    return SuiteWork(suite, RunOptions(decoding=decoding, selection=selection, prompting=prompting))


def _benchmark_suite(context: Context, benchmark: str, needed: set[str]) -> tuple[StoredSuite, list[str]]:
    """The lake's oldest suite with all the benchmark's categories, or else the built-in one.

    The oldest is the one that earlier rows took, so a new row stays comparable with them.
    """

    def scenarios_of(suite: StoredSuite) -> list[str]:
        present = {case.scenario or "" for case in load_suite(context, suite).cases}
        # BFCL v3 calls its first category `simple`.
        return sorted(present & {*needed, "simple"})

    stored = list_suites(context)
    for suite in stored:
        is_runnable = (
            suite.facts.benchmark == benchmark and not suite.entry.problem and has_cases(context, suite)
        )
        if is_runnable and len(scenarios := scenarios_of(suite)) == len(needed):
            return suite, scenarios
    name = benchmark if all(suite.name != benchmark for suite in stored) else f"{benchmark}-built-in"
    (built_in,) = (bfcl if benchmark == "bfcl" else unhappy).load(name, benchmark, None)
    suite = store_suite(context, built_in)
    return suite, scenarios_of(suite)
