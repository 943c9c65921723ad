"""A model as a user names it: loaded here, behind an endpoint, or in a file that needs a server."""

import dataclasses
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from benchlake.errors import BenchlakeError
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.launch.programs import MLX_SERVER, find_program
from benchlake.runners.launch.settings import LaunchedModel, is_gguf, is_mlx, mlx_quantization
from benchlake.runners.local.settings import LocalModel
from benchlake.runners.runner import Runner

ModelChoice: TypeAlias = LocalModel | Endpoint
NamedModel: TypeAlias = ModelChoice | LaunchedModel
"""`serving` makes a `ModelChoice` of it."""

_FLAGS = {"url": "--endpoint", "timeout_s": "--timeout", "memory_mib": "--kv-cache-mib"}


def choose_model(model: str, settings: Mapping[str, Any]) -> NamedModel:
    """`settings` holds fields of any kind; a `url` chooses an endpoint, and None means the default."""
    given = {key: value for key, value in settings.items() if value is not None and value is not False}
    kind = Endpoint if "url" in given else LaunchedModel if needs_server(model, given) else LocalModel
    if misplaced := _misplaced(given, kind):
        flag = _FLAGS.get(misplaced[0], f"--{misplaced[0].replace('_', '-')}")
        if kind is Endpoint:
            raise BenchlakeError(f"{flag} is for a local model; with --endpoint the server decides that.")
        if kind is LaunchedModel:
            raise BenchlakeError(
                f"{flag} does not apply to {model}, whose server benchlake starts. Leave it out."
            )
        raise BenchlakeError(f"{flag} is for a served model. Add --endpoint URL, or leave it out.")
    return kind(model, **given)


def needs_server(model: str, settings: Collection[str] = ()) -> bool:
    path = Path(model).expanduser()
    if not path.is_dir():
        return is_gguf(path)
    if mlx_quantization(path):
        return True
    # transformers can also load MLX weights that are not quantised.
    return is_mlx(path) and find_program(MLX_SERVER) is not None and not _misplaced(settings, LaunchedModel)


def serving(model: NamedModel) -> AbstractContextManager[ModelChoice]:
    """Keep the model's server running, where it needs one of its own."""
    if isinstance(model, LaunchedModel):
        from benchlake.runners.launch.server import launch

        return launch(model)
    return nullcontext(model)


def _misplaced(settings: Collection[str], kind: type[NamedModel]) -> list[str]:
    return sorted(set(settings) - {field.name for field in dataclasses.fields(kind)})


def open_runner(choice: ModelChoice) -> Runner:
    if isinstance(choice, Endpoint):
        from benchlake.runners.endpoint.runner import EndpointRunner

        return EndpointRunner(choice)
    from benchlake.runners.local.runner import LocalRunner

    return LocalRunner(choice)
