"""Run models on suites: one run, or a sweep of each model on each suite."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from benchlake.benchmarks import player_of
from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.formatting import figure
from benchlake.hashing import Json
from benchlake.jobs.advice import warn_of_format_losses
from benchlake.jobs.continuing import inherited_decoding
from benchlake.runners.cluster import Cluster, open_cluster
from benchlake.runners.continuation import continued
from benchlake.runners.execute import execute
from benchlake.runners.function import FunctionRunner
from benchlake.runners.models import NamedModel, open_runner, serving
from benchlake.runners.plan import RunOptions, default_decoding, plan_run
from benchlake.scoring.likelihood import scored_part
from benchlake.scoring.registry import has_own_protocol
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.names import check_name
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import StoredSuite, find_suite, load_suite
from benchlake.warehouse.query.result import Result
from benchlake.warehouse.store.lake import new_id

PREVIEW_COLUMNS = ("model", "suite", "case_id", "prompt_tokens", "max_new_tokens", "prompt")


@dataclass(frozen=True, slots=True)
class Sweep:
    models: Sequence[NamedModel]
    suites: Sequence[str]
    options: RunOptions
    decoding: Mapping[str, Json]
    """The decoding settings that the user chose; a suite's protocol and the defaults give the rest."""

    def __post_init__(self) -> None:
        if self.options.name is not None:
            check_name("run", self.options.name)
            if len(self.models) * len(self.suites) > 1:
                raise BenchlakeError(
                    "--name names one run. Leave it out, and each run of the sweep gets its own."
                )
        if self.options.parent and (self.options.fresh or len(self.models) * len(self.suites) > 1):
            raise BenchlakeError("--continue extends one run. Give one model and one suite, and no --fresh.")
        if self.options.label and len(self.models) > 1:
            raise BenchlakeError("--label names one model's row. Leave it out of a sweep of several models.")

    def options_for(self, suite: StoredSuite) -> RunOptions:
        parent = self.options.parent
        chosen = inherited_decoding(parent, self.decoding) if parent else self.decoding
        return dataclasses.replace(self.options, decoding=default_decoding(suite, **chosen))


def run_sweep(context: Context, sweep: Sweep, cluster: Cluster | None = None) -> list[StoredRun]:
    suites = [_runnable_suite(context, name) for name in sweep.suites]
    options = [sweep.options_for(suite) for suite in suites]
    if sweep.options.trials > 1 and not (sweep.decoding.get("temperature") or sweep.options.parent):
        warn("Decoding is greedy, so the trials will repeat one another. Add --temperature to sample.")
    runs = []
    with open_cluster(cluster) if cluster else nullcontext(open_runner) as open_:
        if len(sweep.models) > 1:
            # A mistyped last model must not cost the hours of those before it.
            for model in sweep.models:
                with serving(model) as choice:
                    open_(choice).describe()
        for model in sweep.models:
            with serving(model) as choice:
                runner, invocation = open_(choice), new_id()
                for suite, chosen in zip(suites, options, strict=True):
                    runs.append(
                        execute(context, suite, runner, dataclasses.replace(chosen, invocation=invocation))
                    )
    return runs


def run_function(
    context: Context, function: Callable[[Any], object], suite_name: str, options: RunOptions, seed: int
) -> StoredRun:
    """Always generates anew, since nothing shows whether the function is the one that ran before."""
    if options.name is not None:
        check_name("run", options.name)
    suite, runner, prompting = (
        _runnable_suite(context, suite_name),
        FunctionRunner(function),
        options.prompting,
    )
    is_pinned = context.task(suite.facts.scorer).has_pinned_prompt
    if prompting.system is None and not runner.takes_messages and not is_pinned:
        # A function of text is often no language model, and would take the instruction for the input.
        prompting = dataclasses.replace(prompting, system="")
    decoding = default_decoding(suite, seed=seed)
    chosen = dataclasses.replace(
        options, prompting=prompting, decoding=decoding, fresh=True, label=options.label or options.name
    )
    return execute(context, suite, runner, chosen)


def preview_sweep(context: Context, sweep: Sweep) -> Result:
    """Each case's exact prompt and its length. Of a sealed suite, only the lengths."""
    rows = []
    for model in sweep.models:
        with serving(model) as choice:
            runner = open_runner(choice)
            for suite in (find_suite(context, name) for name in sweep.suites):
                task = context.task(suite.facts.scorer)
                cases, options = load_suite(context, suite), sweep.options_for(suite)
                plan = plan_run(task, suite, cases, runner, options)
                plan = continued(context, cases, runner, plan, options) if options.parent else plan
                is_sealed = suite.facts.disclosure == "sealed"
                for request in (request for request in plan.lacking if not request.trial):
                    prompt, tokens = runner.preview(request)
                    case_id, shown = (None, None) if is_sealed else (request.case_id, prompt)
                    values = (
                        plan.spec.label,
                        suite.name,
                        case_id,
                        tokens,
                        plan.decoding.max_new_tokens,
                        shown,
                    )
                    rows.append(dict(zip(PREVIEW_COLUMNS, values, strict=True)))
    return Result(PREVIEW_COLUMNS, rows)


def _runnable_suite(context: Context, name: str) -> StoredSuite:
    suite = find_suite(context, name)
    if player_of(benchmark := suite.facts.benchmark):
        raise BenchlakeError(f"{suite.name} holds agent episodes. Run them with `benchlake {benchmark}`.")
    context.task(suite.facts.scorer).require_runnable(suite.name)
    return suite


def scores_of(context: Context, runs: Sequence[StoredRun]) -> Result:
    with context.warehouse() as warehouse:
        scores = warehouse.select("run_scores", run_id=[run.id for run in runs])
    for row in scores:
        if row["n_infrastructure"]:
            warn(f"{row['run_name']} counts infrastructure failures as wrong. This command retries them.")
    warn_of_format_losses(context, [run.id for run in runs])
    return scores


def named_metrics_of(context: Context, runs: Sequence[StoredRun]) -> Result | None:
    """The figures of a standard benchmark, or of scoring by likelihood, as text."""
    named = [run.id for run in runs if scored_part(run.spec.scorer_options) or has_own_protocol(run.scorer)]
    if not named:
        return None
    with context.warehouse() as warehouse:
        found = warehouse.of_runs(named).select("metrics", run_id=named)
    numbers = ("value", "ci_low", "ci_high")
    rows = [
        {**row, **{name: figure(row[name], row["is_rate"]) for name in numbers}}
        for row in found
        if row["metric"] != "accuracy"
    ]
    return Result(found.columns, rows).pick("run_name", "metric", *numbers)
