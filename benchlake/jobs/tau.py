"""`benchlake tau`: play one domain of tau-bench against a served model, and store the episodes as a run."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from benchlake.benchmarks.tau import TASK_COUNTS
from benchlake.console import note
from benchlake.errors import BenchlakeError, suggest
from benchlake.ingest.tau.results import Results
from benchlake.ingest.tau.tasks import known_suites, suite_for
from benchlake.ingest.tau.tau2 import read_tau2
from benchlake.runners.endpoint.runner import EndpointRunner
from benchlake.runners.endpoint.server import DEFAULT_KEY_VARIABLE, Endpoint
from benchlake.runners.execute import execute
from benchlake.runners.launch.settings import LaunchedModel
from benchlake.runners.models import ModelChoice, needs_server
from benchlake.runners.plan import RunOptions
from benchlake.runners.runner import Decoding
from benchlake.runners.tau.program import Program, find_tau
from benchlake.runners.tau.runner import TauRunner
from benchlake.suites.selection import Selection
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.names import check_name
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import list_suites, store_suite

# Each shard starts the program anew, and an interruption loses the shard in progress.
_EPISODES_PER_SHARD = 24


@dataclass(frozen=True, slots=True)
class TauOptions:
    domain: str
    user: Endpoint
    """The model that plays the customer. It is part of the protocol, so it has no default."""
    trials: int = 1
    seed: int = 300
    max_steps: int = 200
    max_new_tokens: int = 4096
    temperature: float = 0.0
    top_p: float = 1.0
    limit: int | None = None
    executable: str | None = None
    name: str | None = None
    label: str | None = None
    invocation: str | None = None
    fresh: bool = False

    def __post_init__(self) -> None:
        if self.domain not in TASK_COUNTS:
            raise BenchlakeError(f"--domain cannot be {self.domain!r}.{suggest(self.domain, TASK_COUNTS)}")
        if self.max_steps < 1:
            raise BenchlakeError(f"--max-steps must be at least 1, not {self.max_steps}.")


def user_simulator(
    agent: Endpoint, model: str, url: str | None = None, api_key_env: str | None = None
) -> Endpoint | LaunchedModel:
    """The customer's model. The agent's own key variable goes only to the agent's server."""
    if agent.files and not url:
        if not needs_server(model):
            raise BenchlakeError(
                f"The agent's server has only {agent.model}. Give --user-model a GGUF file or an MLX folder, "
                "or add --user-endpoint URL."
            )
        return LaunchedModel(model, None, agent.concurrency, agent.timeout_s, agent.retries)
    own_variable = DEFAULT_KEY_VARIABLE if url else agent.api_key_env
    return replace(
        agent,
        model=model,
        url=url or agent.url,
        api_key_env=api_key_env or own_variable,
        template_args={},
        files=None,
    )


def prepare(agent: ModelChoice, user: Endpoint | None, executable: str | None) -> Callable[..., StoredRun]:
    """For `bench` and `gate`: a function that plays a domain, given the rest of `TauOptions` as keywords."""
    if not isinstance(agent, Endpoint):
        raise BenchlakeError(
            "It needs a server that returns tool calls, and a model to play the customer. Serve this model "
            "(llama-server, vLLM or Ollama), then add --endpoint URL and --user-model NAME."
        )
    if user is None:
        raise BenchlakeError(
            "It needs a model to play the customer. Add --user-model NAME, with --user-endpoint URL if "
            "another server has it."
        )
    find_tau(executable)
    return lambda context, domain, **settings: run_tau(
        context, agent, TauOptions(domain, user, executable=executable, **settings)
    )


def run_tau(context: Context, agent: Endpoint, options: TauOptions) -> StoredRun:
    """As with any run, the same call resumes an interrupted one and retries infrastructure failures."""
    run_options = RunOptions(
        name=options.name,
        decoding=Decoding(options.max_new_tokens, options.temperature, options.top_p, options.seed),
        trials=options.trials,
        selection=Selection(limit=options.limit),
        fresh=options.fresh,
        label=options.label,
        invocation=options.invocation,
        shard_size=_EPISODES_PER_SHARD,
    )
    if options.name is not None:
        check_name("run", options.name)
    keys = (agent.api_key_env, options.user.api_key_env)
    program = Program(
        find_tau(options.executable), options.domain, options.max_steps, agent.concurrency, keys
    )
    agent_runner, user_runner = EndpointRunner(agent), EndpointRunner(options.user)
    # A dead server or a bad key is found now, before the program's slow start.
    agent_runner.describe()
    user_runner.describe()
    tasks = _list_tasks(program)
    suite = suite_for(tasks, known_suites(context), [stored.name for stored in list_suites(context)])
    if len(tasks.tasks) < len(suite.cases) or not suite.cases:
        raise BenchlakeError(
            f"{program.executable} defines {len(tasks.tasks)} of the {len(suite.cases)} tasks. "
            "Install it again, with its data."
        )
    has_judge = any(
        task.target["nl_assertions"] and "NL_ASSERTION" in task.target["reward_basis"]
        for task in tasks.tasks.values()
    )
    if has_judge:
        note(f"Some tasks need a judge. {options.user.model} takes the place of the hosted one.")
    runner = TauRunner(
        program,
        agent_runner,
        user_runner,
        list(tasks.tasks),
        lambda path: read_tau2(path).episodes,
        has_judge,
    )
    return execute(context, store_suite(context, suite), runner, run_options)


def _list_tasks(program: Program) -> Results:
    note(f"Reading the {program.domain} tasks from {program.executable.name}.")
    with tempfile.TemporaryDirectory(prefix="benchlake-tau-") as folder:
        return read_tau2(program.list_tasks(Path(folder)))
