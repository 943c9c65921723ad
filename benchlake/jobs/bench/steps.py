"""The steps of a bench: what a board needs, and for each either how to run it or why it cannot run."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from benchlake.benchmarks import Benchmark, all_benchmarks, player_of
from benchlake.config.board import Board
from benchlake.errors import BenchlakeError
from benchlake.jobs.bench.estimate import Workload, episodes_workload, speed_workload, suite_workload
from benchlake.jobs.speed import SpeedOptions, measure_speed
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.execute import execute
from benchlake.runners.local.runner import LocalRunner
from benchlake.runners.models import ModelChoice, open_runner
from benchlake.runners.plan import RunOptions, default_decoding, plan_run
from benchlake.runners.prompts import Prompting
from benchlake.runners.runner import Runner
from benchlake.suites.selection import Selection
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence import suites
from benchlake.warehouse.evidence.suites import StoredSuite

# A quick bench is sized so that a model of 360M parameters takes minutes on two cores.
_QUICK_SAMPLE = Selection(limit=20)
_QUICK_TOKENS = 128


@dataclass(frozen=True, slots=True)
class BenchOptions:
    model: ModelChoice
    board: str = "agentic"
    is_quick: bool = False
    label: str | None = None
    prompting: Prompting = field(default_factory=Prompting)
    user: Endpoint | None = None
    """The model that plays the customer in an agent benchmark."""
    executable: str | None = None
    """That benchmark's own program."""
    pid: int | None = None
    declared_memory_mib: float | None = None
    fresh: bool = False


class Step(NamedTuple):
    title: str
    key: str
    """As in the `bench_steps` view."""
    workload: Callable[[], Workload]
    run: Callable[[], object]


class Unavailable(NamedTuple):
    title: str
    reason: str


@dataclass(frozen=True, slots=True)
class Bench:
    context: Context
    options: BenchOptions
    runner: Runner
    label: str
    invocation: str

    def steps(self, board: Board) -> Iterator[Step | Unavailable]:
        """Speed comes first, before the suites have warmed a cache or grown the server's memory."""
        if board.needs_speed:
            size = (5, 32) if self.options.is_quick else (20, 128)
            yield Step("speed", "speed", partial(speed_workload, *size), partial(self._measure, *size))
        # Agent benchmarks take by far the longest, so an interruption then leaves the most behind.
        for name in sorted(board.suites, key=lambda name: bool(player_of(name))):
            benchmark = all_benchmarks().get(name)
            title = benchmark.title if benchmark else name
            try:
                if benchmark is None:
                    yield self._suite(title, suites.find_suite(self.context, name), _QUICK_SAMPLE)
                elif benchmark.player:
                    yield from self._domains(name, benchmark, benchmark.player)
                else:
                    yield self._suite(title, *_benchmark_suite(self.context, name, benchmark))
            except BenchlakeError as error:
                yield Unavailable(title, str(error))

    def _measure(self, requests: int, tokens: int) -> None:
        if isinstance(self.runner, LocalRunner):
            # Speed is measured in a process of its own, which must not compete with this one for memory.
            self.runner.unload()
        speed = SpeedOptions(requests, tokens, self.options.pid, self.options.declared_memory_mib)
        speed = replace(speed, label=self.label, invocation=self.invocation)
        measure_speed(self.context, self.options.model, speed)

    def _domains(self, name: str, benchmark: Benchmark, player: str) -> Iterator[Step]:
        options = self.options
        play = importlib.import_module(player).prepare(options.model, options.user, options.executable)
        limit = benchmark.quick.limit if options.is_quick else None
        play = partial(play, limit=limit, label=self.label, invocation=self.invocation, fresh=options.fresh)
        for domain in benchmark.categories:
            workload = partial(episodes_workload, limit or benchmark.n_tasks[domain])
            run = partial(play, self.context, domain)
            yield Step(f"{benchmark.title} {domain}", f"{name} {domain}", workload, run)

    def _suite(self, title: str, suite: StoredSuite, sample: Selection) -> Step:
        context, model, prompting = self.context, self.options.model, self.options.prompting
        task = context.task(suite.facts.scorer)
        task.require_runnable(suite.name)
        if not task.reads_calls:
            # Such a task would refuse a setting that was meant for the board's other suites.
            prompting = replace(prompting, tool_mode="auto", call_format="auto")
        options = RunOptions(
            prompting=prompting, fresh=self.options.fresh, label=self.label, invocation=self.invocation
        )
        if self.options.is_quick:
            tokens = min(default_decoding(suite).max_new_tokens, _QUICK_TOKENS)
            decoding = default_decoding(suite, max_new_tokens=tokens)
            options = replace(options, decoding=decoding, selection=sample)

        def workload() -> Workload:
            plan = plan_run(task, suite, suites.load_suite(context, suite), self.runner, options)
            return suite_workload(suite.name, plan)

        def run() -> None:
            # A server is asked anew what it serves, so that a change between suites is recorded.
            runner = open_runner(model) if isinstance(model, Endpoint) else self.runner
            execute(context, suite, runner, options)

        return Step(title, f"suite {suite.id}", workload, run)


def _benchmark_suite(context: Context, name: str, benchmark: Benchmark) -> tuple[StoredSuite, Selection]:
    """The lake's oldest suite with all the benchmark's categories, or else the built-in one, and its sample.

    The oldest is the one that earlier rows took, so a new row stays comparable with them.
    """

    def candidates() -> Iterator[StoredSuite]:
        stored = suites.latest_suites(context)
        for suite in stored:
            if suite.facts.benchmark == name and not suite.entry.problem and suites.has_cases(context, suite):
                yield suite
        free_name = name if all(suite.name != name for suite in stored) else f"{name}-built-in"
        (built_in,) = importlib.import_module(str(benchmark.source)).load(free_name, name, None)
        yield suites.store_suite(context, built_in)

    for suite in candidates():
        present = {case.scenario or "" for case in suites.load_suite(context, suite).cases}
        if {benchmark.aliases.get(scenario, scenario) for scenario in present} >= set(benchmark.categories):
            break
    return suite, replace(benchmark.quick, scenarios=sorted(present.intersection(benchmark.quick.scenarios)))
