"""`[models.NAME]`: a model and its settings, named once."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from benchlake.errors import BenchlakeError


@dataclass(frozen=True, slots=True)
class Model:
    """A name that stands for a model and its flags, wherever a model is run. A flag overrides its key."""

    model: str | None = None
    """A hub id, a folder, a GGUF file, or the name that the endpoint serves. By default NAME itself."""
    adapter: str | None = None
    """A PEFT adapter: a folder or a hub id."""
    revision: str | None = None
    """A branch, tag or commit on the hub."""
    device: str | None = None
    """`cpu`, `cuda`, `cuda:N` or `mps`."""
    dtype: str | None = None
    """`float32`, `bfloat16` or `float16`."""
    quantize: str | None = None
    """`int8` quantizes the linear layers."""
    engine: str | None = None
    """`plain` uses transformers' own `generate`."""
    kv_cache_mib: int | None = None
    """The memory for cached keys and values, in MiB."""
    chat_template: str | None = None
    """A Jinja file to use in place of the model's chat template."""
    template_args: Mapping[str, Any] | None = None
    """Arguments of the chat template, such as `{ enable_thinking = false }`."""
    raw: bool = False
    """Send each case's text with no chat template."""
    trust_remote_code: bool = False
    """Run the Python code that comes with the model."""
    endpoint: str | None = None
    """The URL of an OpenAI-compatible server."""
    api_key_env: str | None = None
    """The name of the environment variable that holds the server's key. The key itself has no place here."""
    concurrency: int | None = None
    """Requests at a time."""
    timeout: float | None = None
    """The limit for one request, in seconds."""
    retries: int | None = None
    """Further tries of a request after an outage."""

    def __post_init__(self) -> None:
        if self.api_key_env is not None and not re.fullmatch(r"[A-Za-z_]\w*", self.api_key_env, re.ASCII):
            raise BenchlakeError(
                "api_key_env takes the name of an environment variable. Keep the key out of this file."
            )
        if not _is_json(self.template_args):
            raise BenchlakeError("template_args holds a date or a number that JSON lacks. Put it in quotes.")


def _is_json(value: Any) -> bool:
    try:
        return bool(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        return False
