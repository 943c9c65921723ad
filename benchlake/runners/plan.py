"""All that is fixed before a run starts: its cases, requests, shards and identity."""

import dataclasses
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, canonical_json, compact_json, identity_fields, sha256_json, sha256_text
from benchlake.runners import function
from benchlake.runners.endpoint.identity import without_server_facts
from benchlake.runners.prompt_record import prompt_details, prompt_record
from benchlake.runners.prompts import Prompting, build_prompts
from benchlake.runners.runner import Decoding, Request, Runner
from benchlake.scoring.likelihood import SCORED_BY
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Suite
from benchlake.suites.selection import Selection, select_cases
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import StoredSuite

SHARD_SIZE = 128
_SAMPLING = ("temperature", "top_p")


@dataclass(frozen=True, slots=True)
class StoppingRule:
    """Stop once the run is shown to be better than the baseline, worse, or within the margin of it."""

    baseline: StoredRun
    margin_pp: float


@dataclass(frozen=True, slots=True)
class RunOptions:
    name: str | None = None
    decoding: Decoding | None = None
    """By default greedy, with the suite's own token limit where it sets one."""
    trials: int = 1
    selection: Selection = field(default_factory=Selection)
    prompting: Prompting = field(default_factory=Prompting)
    fresh: bool = False
    """Generate anew, whatever finished runs or shards there are."""
    shard_size: int = SHARD_SIZE
    label: str | None = None
    invocation: str | None = None
    arm: str | None = None
    details: Mapping[str, Json] = field(default_factory=dict)
    """Further facts to record, such as a gate's budget."""
    likelihood: str | None = None
    """Score each option's `letter` or `text` in place of generating a reply."""
    parent: StoredRun | None = None
    """The run that this one continues."""
    until_decided: StoppingRule | None = None
    variant: str | None = None
    """Ends the run's default name, to tell it from runs with other prompts."""
    sweep: Mapping[str, Json] = field(default_factory=dict)
    """Where several prompts are tried together: the `sweep_id` and `sweep_size` to record."""

    def __post_init__(self) -> None:
        for flag, value in (("--trials", self.trials), ("--shard-size", self.shard_size)):
            if value < 1:
                raise BenchlakeError(f"{flag} must be at least 1, not {value}.")


@dataclass(frozen=True, slots=True)
class RunPlan:
    spec: RunSpec
    case_ids: Sequence[str]
    requests: Sequence[Request]
    decoding: Decoding
    shard_size: int
    identity: str
    former_identity: str | None = None
    """The identity that this run had in the first release, which recorded less about a server."""
    kept: Sequence[Output] = ()
    """The outputs of the run that it continues. `shards` leaves out their requests."""
    steps: Sequence[Sequence[Request]] = ()
    """The shards of a run that may stop after any one of them."""

    @property
    def lacking(self) -> list[Request]:
        kept = {(output.case_id, output.trial) for output in self.kept}
        return [request for request in self.requests if (request.case_id, request.trial) not in kept]

    @property
    def shards(self) -> list[Sequence[Request]]:
        if self.steps:
            return list(self.steps)
        size, requests = self.shard_size, self.lacking
        return [requests[start : start + size] for start in range(0, len(requests), size)]


def default_decoding(suite: StoredSuite, **chosen: Json) -> Decoding:
    """The suite's protocol, then whatever settings are given and not None."""
    settings = {
        "max_new_tokens": suite.facts.max_new_tokens,
        **{key: float(value) for key, value in suite.facts.details.items() if key in _SAMPLING},
        **{k: v for k, v in chosen.items() if v is not None},
    }
    return Decoding(**{key: value for key, value in settings.items() if value is not None})


def plan_run(task: Task, stored: StoredSuite, suite: Suite, runner: Runner, options: RunOptions) -> RunPlan:
    decoding = options.decoding or default_decoding(stored)
    cases, selection = select_cases(suite, options.selection, decoding.seed)
    task.require_scorable(suite)
    task = _by_likelihood(task, stored, options.likelihood) if options.likelihood else task
    prompts = build_prompts(task, suite, cases, options.prompting, runner.takes_tools)
    if decoding.max_new_tokens != stored.facts.max_new_tokens:
        # The user's limit replaces those of a group's tasks.
        unlimited = [dataclasses.replace(request, max_new_tokens=None) for request in prompts.requests]
        prompts = prompts._replace(requests=unlimited)
    how = SCORED_BY + options.likelihood if options.likelihood else None
    if how:
        prompts = prompts._replace(scorer_options={**prompts.scorer_options, "metric": how})
    # Trial by trial, so that a repeated pass meets the same batches wherever the shards allow it.
    requests = [
        dataclasses.replace(request, trial=trial, seed=_seed(decoding.seed, request.case_id, trial))
        for trial in range(options.trials)
        for request in prompts.requests
    ]
    provenance = _provenance(runner.describe(), decoding, prompts.system_prompt, options)
    identity = _identity(stored, provenance, prompts.requests, options.trials, prompts.scorer_options)
    former = None
    if provenance.weights_sha256 is None and (bare := without_server_facts(provenance)) != provenance:
        former = _identity(stored, bare, prompts.requests, options.trials, prompts.scorer_options)
    spec = RunSpec(
        name=options.name
        or _default_name(
            provenance, ".".join(filter(None, [stored.name, options.likelihood])), options.variant
        ),
        provenance=provenance,
        trials=options.trials,
        selection=selection,
        scorer_options=prompts.scorer_options,
        identity=identity,
        label=options.label or provenance.label,
        invocation=options.invocation,
        arm=options.arm,
        caveats=[f"scored by {how}"] if how else (),
        prompt={**prompt_record(stored, options.prompting, prompts), **options.sweep},
    )
    return RunPlan(
        spec, [case.id for case in cases], requests, decoding, options.shard_size, identity, former
    )


def _by_likelihood(task: Task, suite: StoredSuite, part: str) -> Task:
    if not task.by_likelihood:
        raise BenchlakeError(
            f"--likelihood is for choice and label suites, and {suite.name} is scored by {task.name}. "
            "Leave it out."
        )
    if part not in task.by_likelihood:
        raise BenchlakeError(f"For {suite.name}, --likelihood takes {' or '.join(task.by_likelihood)}.")
    return task.by_likelihood[part](task)


def _provenance(model: Provenance, decoding: Decoding, system: str | None, options: RunOptions) -> Provenance:
    details = {**model.details, **options.details, "shard_size": options.shard_size}
    details |= prompt_details(options.prompting)
    settings = {**model.decoding, **identity_fields(decoding), "stop": list(decoding.stop)}
    return dataclasses.replace(
        model,
        # benchlake cannot know how a Python function decodes.
        decoding={} if model.runner == function.RUNNER else settings,
        system_prompt_sha256=None if system is None else sha256_text(system),
        details=details,
    )


def _identity(
    suite: StoredSuite, provenance: Provenance, requests: Sequence[Request], trials: int, reading: Json
) -> str:
    """A hash of content. Names count only where the weights cannot be hashed."""
    if provenance.weights_sha256 is not None:
        provenance = dataclasses.replace(provenance, model=None, adapter=None, revision=None)
    digest = hashlib.sha256(canonical_json([suite.id, identity_fields(provenance), trials, reading]).encode())
    for request in requests:
        text = compact_json(request.identity)
        digest.update(text.encode("utf-8", "surrogatepass"))
    return digest.hexdigest()


def _seed(seed: int, case_id: str, trial: int) -> int:
    """Below 2**31, which every server takes."""
    return int(sha256_json([seed, case_id, trial])[:8], 16) >> 1


def _default_name(provenance: Provenance, suite: str, variant: str | None) -> str:
    parts = (provenance.model, provenance.adapter, provenance.quantization)
    model = "+".join(part.rsplit("/", 1)[-1] for part in parts if part)
    name = f"{model[:45]}.{suite[:45]}.{variant}" if variant else f"{model[:90]}.{suite[:90]}"
    return re.sub(r"[^\w.+-]+", "-", name).lower()
