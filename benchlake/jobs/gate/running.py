"""Run a candidate's passes on the baseline's own cases, within a budget."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from benchlake.benchmarks import player_of
from benchlake.console import note
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.gate_files import Budget, Passes, Setup
from benchlake.jobs.gate.setup import setup_of
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.execute import execute
from benchlake.runners.models import ModelChoice, open_runner
from benchlake.runners.plan import RunOptions, default_decoding
from benchlake.runners.prompt_record import with_prompt_of
from benchlake.runners.prompts import TOOLS, Prompting
from benchlake.runners.runner import Runner
from benchlake.scoring.likelihood import scored_part
from benchlake.suites.sealing import Seal
from benchlake.suites.selection import Selection
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun, list_runs
from benchlake.warehouse.evidence.suites import StoredSuite, find_suite, load_suite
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
    """One run a suite, with a trial for each pass. What is not given follows the baseline."""
    stored = [find_suite(context, name) for name in suites]
    for suite in stored:
        if not player_of(suite.facts.benchmark):
            context.task(suite.facts.scorer).require_runnable(suite.name)
        elif candidate.user is None:
            raise BenchlakeError(
                f"{suite.name} needs --endpoint and --user-model. Add them, or choose with --suite."
            )
    sides = {each.suite: each for each in reversed(baseline)}
    befores = [sides.get(suite.name, Passes(suite.name, [], None)) for suite in stored]
    setups = [_setup_to_inherit(context, before, candidate.prompting) for before in befores]
    shared: dict[str, Json] = {"trials": passes, "label": candidate.label, "invocation": new_id()}
    loaded, runner, run_ids = candidate.model, open_runner(candidate.model), []
    for suite, before, setup in zip(stored, befores, setups, strict=True):
        settings = {**before.budget, **budget}
        decoding = {name: settings[key] for key, name in _DECODING.items() if key in settings}
        selection = _same_cases(context, suite, before)
        model = _with_template_args(candidate.model, setup)
        if player := player_of(suite.facts.benchmark):
            play = importlib.import_module(player).prepare(model, candidate.user, candidate.executable)
            steps = {"max_steps": settings["max_steps"]} if "max_steps" in settings else {}
            limit = len(selection.case_ids) if selection.case_ids else None
            domain = suite.facts.details["domain"]
            run_ids.append(play(context, domain, limit=limit, fresh=True, **shared, **decoding, **steps).id)
            continue
        if model != loaded:
            loaded, runner = model, open_runner(model)
        prompting = _prompting(candidate.prompting, setup, runner)
        if baseline_run := _run_of(context, before):
            prompting = with_prompt_of(context, baseline_run, prompting)
        inherited = {
            "system prompt": prompting.system != candidate.prompting.system,
            "input template": prompting.input_template,
            "few-shot examples": prompting.shots,
            "template arguments": model != candidate.model,
            "stop strings": setup.stop,
            "choice of cases": selection.case_ids,
        }
        if names := [name for name, is_inherited in inherited.items() if is_inherited]:
            note(f"On {suite.name} the candidate takes the baseline's {', '.join(names)}.")
        run_options = RunOptions(
            decoding=default_decoding(suite, **decoding, stop=tuple(map(str, setup.stop or ()))),
            selection=selection,
            prompting=prompting,
            likelihood=scored_part(baseline_run.spec.scorer_options) if baseline_run else None,
            # A server may hold new weights under the old name, so nothing that it said before is resumed.
            fresh=isinstance(model, Endpoint),
            details={f"budget.{key}": value for key, value in budget.items() if key not in _DECODING},
            **shared,
        )
        run_ids.append(execute(context, suite, runner, run_options).id)
    return run_ids


def default_label(candidate: Candidate) -> str | None:
    return candidate.label or open_runner(candidate.model).describe().label


def _setup_to_inherit(context: Context, before: Passes, given: Prompting) -> Setup:
    setup = before.setup
    if not setup.has_own_prompt or setup.system_prompt is not None or given.system is not None:
        return setup
    ids = (*before.run_ids, *before.earlier_run_ids)
    runs = [run for run in list_runs(context) if run.id in ids and run.suite_id == before.suite_id]
    for run in runs:
        if run.entry.is_usable and (found := setup_of(context, run, private=True)).system_prompt is not None:
            return found
    raise BenchlakeError(
        f"On {before.suite!r} the baseline ran with a system prompt of its own, and only its hash is here "
        f"({str(setup.system_prompt_sha256)[:12]}). Give the candidate's with --system-file or --system."
    )


def _run_of(context: Context, before: Passes) -> StoredRun | None:
    ids = (*before.run_ids, *before.earlier_run_ids)
    return next((run for run in list_runs(context) if run.id in ids), None)


def _with_template_args(model: ModelChoice, setup: Setup) -> ModelChoice:
    if not isinstance(model, Endpoint) and model.raw:
        return model
    return replace(model, template_args={**(setup.template_args or {}), **model.template_args})


def _prompting(given: Prompting, setup: Setup, runner: Runner) -> Prompting:
    """The baseline's tool mode is left out where this model, or the given system prompt, cannot take it."""
    system = setup.system_prompt if given.system is None else given.system
    mode, lists_tools = setup.tool_mode, TOOLS in (system or "")
    is_unfit = (mode == "native" and not runner.takes_tools) or (lists_tools and mode != "prompt")
    if given.tool_mode != "auto" or is_unfit:
        mode = given.tool_mode
    return Prompting(system, mode, setup.call_format if mode == setup.tool_mode and not lists_tools else None)


def _same_cases(context: Context, stored: StoredSuite, before: Passes) -> Selection:
    if before.setup.selection is None or not before.case_scores:
        return Selection()
    suite = load_suite(context, stored)
    seal = Seal(suite)
    case_ids = [case.id for case in suite.cases if seal.case_id(case.id) in before.case_scores]
    return Selection(case_ids=case_ids, words=before.setup.selection)
