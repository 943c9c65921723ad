"""Run a candidate's passes on the baseline's own cases, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchlake.errors import BenchlakeError
from benchlake.ingest.gate_files import Budget, Passes
from benchlake.jobs.tau import TauOptions, run_tau
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.execute import execute
from benchlake.runners.models import ModelChoice, open_runner
from benchlake.runners.plan import RunOptions, default_decoding
from benchlake.runners.prompts import Prompting
from benchlake.suites.selection import Selection
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun, find_run, load_outputs
from benchlake.warehouse.evidence.suites import StoredSuite, find_suite
from benchlake.warehouse.store.lake import new_id

_DECODING = {
    "temperature": "temperature",
    "top_p": "top_p",
    "sampling_seed": "seed",
    "max_new_tokens": "max_new_tokens",
}


@dataclass(frozen=True, slots=True)
class Candidate:
    model: ModelChoice
    label: str | None = None
    prompting: Prompting = field(default_factory=Prompting)
    user: Endpoint | None = None
    """The model that plays tau-bench's customer."""
    tau2: str | None = None


def enforced_keys(context: Context, suites: Sequence[str]) -> list[str]:
    """benchlake runs no sandbox, and only an agent's episode has steps."""
    has_steps = any(find_suite(context, name).facts.benchmark == "tau" for name in suites)
    return [*_DECODING, *(["max_steps"] if has_steps else [])]


def run_passes(
    context: Context,
    candidate: Candidate,
    suites: Sequence[str],
    baseline: Sequence[Passes],
    budget: Budget,
    passes: int,
) -> list[str]:
    """One run a suite, with a trial for each pass. What the budget leaves open follows the baseline."""
    stored = [find_suite(context, name) for name in suites]
    for suite in stored:
        _require_runnable(suite, candidate)
    runner, invocation, run_ids = open_runner(candidate.model), new_id(), []
    # A server may hold new weights under the old name, so nothing that it said before is resumed or retried.
    is_served = isinstance(candidate.model, Endpoint)
    for suite in stored:
        before = next((each for each in baseline if each.suite == suite.name), None)
        model_run = find_run(context, before.run_ids[0]) if before and before.run_ids else None
        settings = {**(before.budget if before else {}), **budget}
        decoding = default_decoding(suite, **{name: settings.get(key) for key, name in _DECODING.items()})
        selection = _same_cases(context, model_run)
        if isinstance(candidate.model, Endpoint) and candidate.user and suite.facts.benchmark == "tau":
            episodes = {
                name: settings[key]
                for key, name in {**_DECODING, "max_steps": "max_steps"}.items()
                if key in settings
            }
            options = TauOptions(
                suite.facts.details["domain"],
                candidate.user,
                trials=passes,
                limit=len(selection.case_ids) if selection.case_ids else None,
                executable=candidate.tau2,
                label=candidate.label,
                invocation=invocation,
                fresh=True,
                **episodes,
            )
            run_ids.append(run_tau(context, candidate.model, options).id)
            continue
        run_options = RunOptions(
            decoding=decoding,
            trials=passes,
            selection=selection,
            prompting=candidate.prompting,
            fresh=is_served,
            label=candidate.label,
            invocation=invocation,
            details={f"budget.{key}": value for key, value in budget.items() if key not in _DECODING},
        )
        run_ids.append(execute(context, suite, runner, run_options).id)
    return run_ids


def default_label(candidate: Candidate) -> str | None:
    return candidate.label or open_runner(candidate.model).describe().label


def _require_runnable(suite: StoredSuite, candidate: Candidate) -> None:
    if suite.facts.benchmark == "tau":
        if candidate.user is None:
            raise BenchlakeError(
                f"{suite.name} needs --endpoint and --user-model. Add them, or choose with --suite."
            )
    elif suite.facts.scorer == "imported":
        raise BenchlakeError(
            f"The verdicts of {suite.name} come from another tool. Import its log and give that run as "
            "--candidate, or choose other suites with --suite."
        )


def _same_cases(context: Context, run: StoredRun | None) -> Selection:
    if run is None or run.spec.selection is None:
        return Selection()
    case_ids = sorted({output.case_id for output in load_outputs(context, run)})
    return Selection(case_ids=case_ids, words=run.spec.selection)
