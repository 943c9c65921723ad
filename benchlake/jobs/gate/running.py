"""Run a candidate's passes on the baseline's own cases, within a budget."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchlake.benchmarks import player_of
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.gate_files import Budget, Passes
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.execute import execute
from benchlake.runners.models import ModelChoice, open_runner
from benchlake.runners.plan import RunOptions, default_decoding
from benchlake.runners.prompts import Prompting
from benchlake.suites.selection import Selection
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun, find_run, load_outputs
from benchlake.warehouse.evidence.suites import find_suite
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
    """The model that plays the customer in an agent benchmark."""
    executable: str | None = None


def enforced_keys(context: Context, suites: Sequence[str]) -> list[str]:
    """benchlake runs no sandbox, and only an agent's episode has steps."""
    has_steps = any(player_of(find_suite(context, name).facts.benchmark) for name in suites)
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
        if not player_of(suite.facts.benchmark):
            context.task(suite.facts.scorer).require_runnable(suite.name)
        elif candidate.user is None:
            raise BenchlakeError(
                f"{suite.name} needs --endpoint and --user-model. Add them, or choose with --suite."
            )
    model, runner, run_ids = candidate.model, open_runner(candidate.model), []
    shared: dict[str, Json] = {"trials": passes, "label": candidate.label, "invocation": new_id()}
    for suite in stored:
        before = next((each for each in baseline if each.suite == suite.name), None)
        model_run = find_run(context, before.run_ids[0]) if before and before.run_ids else None
        settings = {**(before.budget if before else {}), **budget}
        decoding = {name: settings[key] for key, name in _DECODING.items() if key in settings}
        selection = _same_cases(context, model_run)
        if player := player_of(suite.facts.benchmark):
            play = importlib.import_module(player).prepare(model, candidate.user, candidate.executable)
            steps = {"max_steps": settings["max_steps"]} if "max_steps" in settings else {}
            limit = len(selection.case_ids) if selection.case_ids else None
            domain = suite.facts.details["domain"]
            run_ids.append(play(context, domain, limit=limit, fresh=True, **shared, **decoding, **steps).id)
            continue
        run_options = RunOptions(
            decoding=default_decoding(suite, **decoding),
            selection=selection,
            prompting=candidate.prompting,
            # A server may hold new weights under the old name, so nothing that it said before is resumed.
            fresh=isinstance(model, Endpoint),
            details={f"budget.{key}": value for key, value in budget.items() if key not in _DECODING},
            **shared,
        )
        run_ids.append(execute(context, suite, runner, run_options).id)
    return run_ids


def default_label(candidate: Candidate) -> str | None:
    return candidate.label or open_runner(candidate.model).describe().label


def _same_cases(context: Context, run: StoredRun | None) -> Selection:
    if run is None or run.spec.selection is None:
        return Selection()
    case_ids = sorted({output.case_id for output in load_outputs(context, run)})
    return Selection(case_ids=case_ids, words=run.spec.selection)
