"""Turn a name from `[models]` in benchlake.toml into the model and settings that flags would give."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from benchlake.console import note
from benchlake.errors import BenchlakeError
from benchlake.runners.models import choose_model
from benchlake.warehouse.context import Context

_SETTINGS = {"endpoint": "url", "timeout": "timeout_s", "kv_cache_mib": "memory_mib"}
"""The keys that `choose_model` knows by another name."""


def resolve_model(context: Context, name: str, flags: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """A name that has no table is the model itself. A table's paths start from the workspace."""
    if name not in context.config.models:
        return name, dict(flags)
    table = _given(dataclasses.asdict(context.config.models[name]))
    table.setdefault("model", name)
    is_served = "endpoint" in table or flags.get("url")
    for key in ("adapter", "chat_template", *(() if is_served else ("model",))):
        if key in table and (path := context.root / table[key]).exists():
            table[key] = str(path)
    model = table.pop("model")
    settings = {_SETTINGS.get(key, key): value for key, value in table.items()} | _given(flags)
    try:
        choose_model(model, settings)
    except BenchlakeError as error:
        raise BenchlakeError(f"With [models.{name}] of benchlake.toml: {error}") from None
    return model, settings


def resolve_base(
    context: Context, name: str, flags: Mapping[str, Any], takes: Collection[str]
) -> tuple[str, dict[str, Any]]:
    """For `train` and `patch`, which load plain weights here and have only the settings in `takes`."""
    model, settings = resolve_model(context, name, flags)
    left_out = {key for key in settings if key not in takes and key not in flags}
    words = {setting: key for key, setting in _SETTINGS.items()}
    if refused := sorted(left_out & {"url", "adapter", "quantize"}):
        raise BenchlakeError(
            f"[models.{name}] sets {words.get(refused[0], refused[0])}, and this command needs a base "
            "model's own weights. Name a model without it."
        )
    if left_out:
        unused = ", ".join(sorted(words.get(key, key) for key in left_out))
        note(f"This command does not use {unused} from [models.{name}].")
    return model, {key: value for key, value in settings.items() if key not in left_out}


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None and value is not False}
