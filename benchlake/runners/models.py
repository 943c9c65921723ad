"""A model as a user names it: on this machine, or behind an endpoint."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeAlias

from benchlake.errors import BenchlakeError
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.local.settings import LocalModel
from benchlake.runners.runner import Runner

ModelChoice: TypeAlias = LocalModel | Endpoint

_FLAGS = {"url": "--endpoint", "timeout_s": "--timeout", "memory_mib": "--kv-cache-mib"}


def choose_model(model: str, settings: Mapping[str, Any]) -> ModelChoice:
    """`settings` holds fields of either kind; a `url` chooses an endpoint, and None means the default."""
    given = {key: value for key, value in settings.items() if value is not None and value is not False}
    kind = Endpoint if "url" in given else LocalModel
    if misplaced := sorted(given.keys() - {field.name for field in dataclasses.fields(kind)}):
        flag = _FLAGS.get(misplaced[0], f"--{misplaced[0].replace('_', '-')}")
        if kind is Endpoint:
            raise BenchlakeError(f"{flag} is for a local model; with --endpoint the server decides that.")
        raise BenchlakeError(f"{flag} is for a served model. Add --endpoint URL, or leave it out.")
    return kind(model, **given)


def open_runner(choice: ModelChoice) -> Runner:
    if isinstance(choice, Endpoint):
        from benchlake.runners.endpoint.runner import EndpointRunner

        return EndpointRunner(choice)
    from benchlake.runners.local.runner import LocalRunner

    return LocalRunner(choice)
