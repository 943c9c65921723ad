"""`benchlake tau`."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated

import typer
from typer import Option

from benchlake.cli.groups import with_groups
from benchlake.cli.model_flags import ModelFlags
from benchlake.cli.options import SCORE_COLUMNS, FormatOption, open_context
from benchlake.cli.printing import Format, print_rows
from benchlake.cli.tau_flags import TauFlags
from benchlake.errors import BenchlakeError


@dataclass(frozen=True, slots=True)
class EpisodeFlags:
    trials: Annotated[int, Option(metavar="N", help="Episodes of each task. pass^k needs k of them.")] = 1
    seed: Annotated[int, Option(metavar="N", help="Seeds the first trial and the tasks of --limit.")] = 300
    max_steps: Annotated[int, Option(metavar="N", help="The step budget of an episode.")] = 200
    max_new_tokens: Annotated[int, Option(metavar="N", help="The limit for each reply of the agent.")] = 4096
    temperature: Annotated[
        float, Option(metavar="T", help="The agent's temperature. The customer is always greedy.")
    ] = 0.0
    top_p: Annotated[float, Option(metavar="P", help="The agent's nucleus sampling cut-off.")] = 1.0
    limit: Annotated[
        int | None, Option(metavar="N", help="Play only a random sample of this many tasks.")
    ] = None
    executable: Annotated[
        str | None, Option("--tau2", metavar="PATH", help="The tau2 program. By default, the one on PATH.")
    ] = None
    name: Annotated[
        str | None, Option(metavar="RUN", help="The run's name. By default, from the model and the domain.")
    ] = None
    label: Annotated[
        str | None, Option(metavar="TEXT", help="The name of its leaderboard row. By default the model.")
    ] = None
    fresh: Annotated[bool, Option("--fresh", help="Start again, and do not resume.")] = False


@with_groups
def tau(
    context: typer.Context,
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="The agent: a GGUF file, an MLX folder, or the name that its server knows."
        ),
    ],
    *,
    domain: Annotated[str, Option(metavar="NAME", help="The tasks to play: airline or retail.")],
    endpoint: Annotated[
        str | None, Option(metavar="URL", help="The agent's server. It must return tool calls.")
    ] = None,
    user_model: Annotated[str, Option(metavar="MODEL", help="The model that plays the customer.")],
    user_endpoint: Annotated[
        str | None, Option(metavar="URL", help="The customer's server. By default the agent's.")
    ] = None,
    episodes: EpisodeFlags,
    api_key_env: Annotated[
        str | None,
        Option(metavar="NAME", help="The variable with the agent's API key. By default OPENAI_API_KEY."),
    ] = None,
    user_api_key_env: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The variable with the API key of --user-endpoint. By default OPENAI_API_KEY.",
        ),
    ] = None,
    concurrency: Annotated[int | None, Option(metavar="N", help="Episodes at a time. By default 4.")] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="The time limit for one request. By default 300.")
    ] = None,
    retries: Annotated[
        int | None, Option(metavar="N", help="Further tries of a request after an outage. By default 4.")
    ] = None,
    template_args: Annotated[
        str | None, Option(metavar="JSON", help="Arguments of the agent's chat template.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run the tau-bench agent benchmark on a served model.

    It needs tau-bench's own program, tau2. Run the same command again to resume.

    Example: benchlake tau qwen3-4b --endpoint http://127.0.0.1:8080 --user-model qwen3-32b --domain airline
    """
    from benchlake.jobs.running.sweep import scores_of
    from benchlake.jobs.tau import TauOptions, run_tau
    from benchlake.runners.endpoint.server import Endpoint
    from benchlake.runners.models import needs_server
    from benchlake.runners.named_models import resolve_model

    workspace = open_context(context)
    named, settings = resolve_model(workspace, model, {"url": endpoint})
    flags = ModelFlags(
        url=endpoint,
        api_key_env=api_key_env if settings.get("url") else None,
        concurrency=concurrency,
        timeout_s=timeout,
        retries=retries,
        template_args=template_args,
    )
    if not (settings.get("url") or needs_server(named)):
        raise BenchlakeError(
            "The agent needs a server. Add --endpoint URL, or name a GGUF file or an MLX folder."
        )
    agent = flags.serve(context, model)
    user = TauFlags(user_model, user_endpoint, user_api_key_env).user(context, agent)
    assert isinstance(agent, Endpoint) and user
    run = run_tau(workspace, agent, TauOptions(domain, user, **dataclasses.asdict(episodes)))
    print_rows(scores_of(workspace, [run]), format, SCORE_COLUMNS)


def register(app: typer.Typer) -> None:
    app.command()(tau)
