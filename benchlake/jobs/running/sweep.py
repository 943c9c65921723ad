"""Run models on suites: one run, or a sweep of each model on each suite with each prompt."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from benchlake.benchmarks import player_of
from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.formatting import figure
from benchlake.hashing import Json, sha256_json
from benchlake.jobs.advice import warn_of_format_losses
from benchlake.jobs.running.continuing import inherited_decoding
from benchlake.jobs.running.prompt_variants import PromptVariants, finalists, row_label
from benchlake.jobs.running.sweep_bookmark import bookmarked
from benchlake.runners.cluster import Cluster, open_cluster
from benchlake.runners.execute import execute
from benchlake.runners.function import FunctionRunner
from benchlake.runners.models import ModelChoice, NamedModel, open_runner, serving
from benchlake.runners.plan import RunOptions, default_decoding
from benchlake.runners.runner import Runner
from benchlake.scoring.likelihood import scored_part
from benchlake.scoring.registry import has_own_protocol
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.names import check_name
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import StoredSuite, find_suite
from benchlake.warehouse.query.result import Result

Model: TypeAlias = NamedModel | FunctionRunner
Step: TypeAlias = tuple[StoredSuite, RunOptions]


@dataclass(frozen=True, slots=True)
class Sweep:
    models: Sequence[Model]
    suites: Sequence[str]
    options: RunOptions
    decoding: Mapping[str, Json]
    """The decoding settings that the user chose; a suite's protocol and the defaults give the rest."""
    prompts: PromptVariants = field(default_factory=PromptVariants)
    confirm: str | None = None
    """The suite on which the best prompt and one rival are then run."""

    def __post_init__(self) -> None:
        n_runs = len(self.models) * len(self.suites)
        if self.options.name is not None:
            check_name("run", self.options.name)
            if n_runs > 1:
                raise BenchlakeError(
                    "--name names one run. Leave it out, and each run of the sweep gets its own."
                )
        if self.options.parent and (self.options.fresh or n_runs * len(self.prompts) > 1):
            raise BenchlakeError(
                "--continue extends one run. Give one model, suite and prompt, and no --fresh."
            )
        if self.options.until_decided and (self.options.parent or len(self.suites) * len(self.prompts) > 1):
            raise BenchlakeError("--until-decided takes one suite and one prompt, and no --continue.")
        if self.options.label and len(self.models) > 1:
            raise BenchlakeError("--label names one model's row. Leave it out of a sweep of several models.")
        if self.confirm and (len(self.prompts) == 1 or len(self.suites) > 1):
            raise BenchlakeError(
                "--confirm checks the best of several prompts on one suite. Give one --suite, and repeat "
                "--system-file, --input-template or --shots."
            )

    def steps(self, context: Context, suites: Sequence[StoredSuite]) -> list[Step]:
        """The runs that each model makes: every prompt on every suite."""
        parent, steps = self.options.parent, []
        chosen = inherited_decoding(parent, self.decoding) if parent else self.decoding
        for suite in suites:
            decoding = default_decoding(suite, **chosen)
            for prompting in self.prompts.for_suite(context, suite, self.options.prompting, decoding.seed):
                steps.append((suite, replace(self.options, decoding=decoding, prompting=prompting)))
        return steps


def run_sweep(context: Context, sweep: Sweep, cluster: Cluster | None = None) -> list[StoredRun]:
    """The runs in the order of the models, suites and prompts, and then the two that confirm the best."""
    suites = [_runnable_suite(context, name) for name in sweep.suites]
    steps = sweep.steps(context, suites)
    confirming = _confirming_steps(context, sweep, suites[0])
    if sweep.options.trials > 1 and not (sweep.decoding.get("temperature") or sweep.options.parent):
        warn("Decoding is greedy, so the trials will repeat one another. Add --temperature to sample.")
    runs: list[StoredRun] = []
    # These leave out a server's address and timeout, which may change before the command is started again.
    settings = (
        sweep.options.name,
        [(getattr(model, "model", None), getattr(model, "adapter", None)) for model in sweep.models],
        [(suite.id, each.prompting.sha256, each.decoding, each.selection) for suite, each in steps],
    )
    with (
        open_cluster(cluster) if cluster else nullcontext(open_runner) as open_,
        bookmarked(context, settings, runs, sweep.options.fresh) as sweep_id,
    ):

        def run_model(number: int, chosen: Sequence[Step], size: int) -> None:
            shared = {"sweep_id": sweep_id, "sweep_size": size} if len(sweep.prompts) > 1 else {}
            invocation = sha256_json([sweep_id, number])[:16]
            with opened(sweep.models[number], open_) as runner:
                for suite, options in chosen:
                    options = replace(options, invocation=invocation, sweep=shared)
                    runs.append(execute(context, suite, runner, _named(context, suite, runner, options)))

        # Check every model first, so that a typo in the last one does not show only hours later.
        for model in sweep.models if len(sweep.models) > 1 else ():
            with opened(model, open_) as runner:
                runner.describe()
        for number in range(len(sweep.models)):
            run_model(number, steps, len(sweep.models) * len(sweep.prompts))
        if confirming:
            number, places = finalists(context, runs, len(steps))
            run_model(number, [confirming[place] for place in places], len(places))
    return runs


@contextmanager
def opened(model: Model, open_: Callable[[ModelChoice], Runner] = open_runner) -> Iterator[Runner]:
    if isinstance(model, FunctionRunner):
        yield model
    else:
        with serving(model) as choice:
            yield open_(choice)


def _confirming_steps(context: Context, sweep: Sweep, suite: StoredSuite) -> list[Step]:
    """Planned for every prompt before any runs, so that a mistake in --confirm costs nothing."""
    if not sweep.confirm:
        return []
    other = _runnable_suite(context, sweep.confirm)
    if other.sha256 == suite.sha256 or other.entry.facts["name"] == suite.entry.facts["name"]:
        raise BenchlakeError(f"--confirm needs cases that did not pick the prompt, so not {suite.name}.")
    name = sweep.options.name and f"{sweep.options.name}.confirm"
    prompts = sweep.prompts.drawing_as_for(context, suite)
    return replace(sweep, options=replace(sweep.options, name=name), prompts=prompts).steps(context, [other])


def _named(context: Context, suite: StoredSuite, runner: Runner, options: RunOptions) -> RunOptions:
    """Give the run a name and a leaderboard row that tell its prompt from the model's others."""
    is_swept, prompting = bool(options.sweep), options.prompting
    if isinstance(runner, FunctionRunner):
        # Nothing shows whether the function is the one that ran before, so it always generates anew.
        options = replace(options, fresh=True, label=options.label or options.name)
        is_pinned = context.task(suite.facts.scorer).has_pinned_prompt
        if prompting.system is None and not runner.takes_messages and not is_pinned:
            # A function of text is often no language model, and would take the instruction for the input.
            options = replace(options, prompting=replace(prompting, system=""))
    if options.label and not is_swept:
        return options
    plain = options.label or runner.describe().label or ""
    label = row_label(context, suite, plain, options.prompting, is_swept)
    variant = prompting.name if is_swept or label != plain else None
    name = f"{options.name}.{variant}" if options.name and is_swept else options.name
    return replace(options, name=name, label=label, variant=variant)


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
