"""The flags that say how a model is loaded or reached, shared by every command that runs one."""

import dataclasses
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from benchlake.cli.options import open_context
from benchlake.errors import BenchlakeError

if TYPE_CHECKING:
    from benchlake.runners.models import ModelChoice, NamedModel

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A hub id, a folder, a GGUF file, a served model, or a name under [models] in benchlake.toml.",
    ),
]
AdapterOption = Annotated[str | None, Option(metavar="PATH", help="A PEFT adapter: a folder or a hub id.")]


@dataclass(frozen=True, slots=True)
class ModelFlags:
    revision: Annotated[
        str | None, Option(metavar="REV", help="A branch, tag or commit on the hub. The commit is recorded.")
    ] = None
    device: Annotated[
        str | None,
        Option(metavar="NAME", help="cpu, cuda, cuda:N or mps. By default, a GPU if there is one."),
    ] = None
    dtype: Annotated[
        str | None, Option(metavar="TYPE", help="The precision: float32 (the default), bfloat16 or float16.")
    ] = None
    quantize: Annotated[str | None, Option(metavar="int8", help="Quantize linear layers dynamically.")] = None
    engine: Annotated[
        str | None, Option(metavar="auto|plain", help="`plain` forces transformers' own `generate`.")
    ] = None
    memory_mib: Annotated[
        int | None,
        Option("--kv-cache-mib", metavar="N", help="The budget for cached keys and values, in MiB."),
    ] = None
    chat_template: Annotated[
        str | None, Option(metavar="FILE", help="A Jinja file to use in place of the model's template.")
    ] = None
    template_args: Annotated[
        str | None,
        Option(
            metavar="JSON", help="Arguments of the chat template, such as '{\"enable_thinking\": false}'."
        ),
    ] = None
    raw: Annotated[bool, Option("--raw", help="Send each case's text with no chat template.")] = False
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Run the Python code that comes with the model.")
    ] = False
    url: Annotated[
        str | None,
        Option(
            "--endpoint", metavar="URL", help="An OpenAI-compatible server, such as http://127.0.0.1:8080."
        ),
    ] = None
    api_key_env: Annotated[
        str | None,
        Option(metavar="NAME", help="The environment variable with its API key. By default OPENAI_API_KEY."),
    ] = None
    concurrency: Annotated[int | None, Option(metavar="N", help="Requests at a time. By default 4.")] = None
    timeout_s: Annotated[
        float | None,
        Option("--timeout", metavar="SECONDS", help="The time limit for one request. By default 300."),
    ] = None
    retries: Annotated[
        int | None, Option(metavar="N", help="Further tries of a request after an outage. By default 4.")
    ] = None

    def settings(self, adapter: str | None = None) -> dict[str, Any]:
        arguments = parse_template_args(self.template_args)
        return {**dataclasses.asdict(self), "adapter": adapter, "template_args": arguments}

    def choose(self, context: typer.Context, model: str, adapter: str | None = None) -> "NamedModel":
        from benchlake.runners.models import choose_model
        from benchlake.runners.named_models import resolve_model

        return choose_model(*resolve_model(open_context(context), model, self.settings(adapter)))

    def serve(self, context: typer.Context, model: str, adapter: str | None = None) -> "ModelChoice":
        """If the model needs a server of its own, that runs until the command ends."""
        from benchlake.runners.models import serving

        return context.with_resource(serving(self.choose(context, model, adapter)))


def parse_template_args(text: str | None) -> dict[str, Any] | None:
    if text is None:
        return None
    try:
        if isinstance(arguments := json.loads(text), dict):
            return arguments
    except ValueError:
        pass
    raise BenchlakeError("--template-args takes a JSON object, such as '{\"enable_thinking\": false}'.")
