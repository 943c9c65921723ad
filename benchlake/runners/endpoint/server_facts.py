"""Ask each kind of server, through its own routes, what OpenAI's model list does not tell."""

import re
from collections.abc import Callable
from dataclasses import replace

from benchlake.hashing import Json
from benchlake.runners.endpoint.client import Client
from benchlake.runners.endpoint.failures import RequestFailed, ServerUnusable
from benchlake.runners.endpoint.ollama import think_setting
from benchlake.runners.endpoint.replies import count_of, object_of, text_of
from benchlake.runners.endpoint.served import (
    LLAMA_CPP,
    LM_STUDIO,
    MLX_DEFAULT_MODEL,
    OLLAMA,
    VLLM,
    Served,
)


def add_server_facts(client: Client, served: Served) -> Served:
    reader = _READERS.get(served.software)
    return reader(client, served) if reader else served


def mlx_version(client: Client, served: Served, models: list[dict[str, Json]]) -> str | None:
    """None for any other server. mlx_lm.server names itself only in a reply's fingerprint."""
    if models:
        could_be_mlx = all(model.keys() == {"id", "object", "created"} for model in models)
    else:
        could_be_mlx = _ask(client, f"{served.root}/health") == {"status": "ok"}
    if not could_be_mlx:
        return None
    body = {"model": MLX_DEFAULT_MODEL, "messages": [{"role": "user", "content": "Hello."}], "max_tokens": 1}
    fingerprint = _ask(client, f"{served.api_root}/chat/completions", body).get("system_fingerprint")
    found = re.match(r"(\d+\.\d+[\w.]*)-\d+\.\d+", text_of(fingerprint))
    return found[1] if found else None


def _llama_cpp(client: Client, served: Served) -> Served:
    properties = _ask(client, f"{served.root}/props")
    return replace(
        served,
        version=text_of(properties.get("build_info")) or None,
        context_length=count_of(object_of(properties.get("default_generation_settings")).get("n_ctx")),
    )


def _vllm(client: Client, served: Served) -> Served:
    return replace(served, version=text_of(_ask(client, f"{served.root}/version").get("version")) or None)


def _lm_studio(client: Client, served: Served) -> Served:
    model = _find(_ask(client, f"{served.root}/api/v0/models").get("data"), "id", served.model)
    return replace(
        served,
        context_length=count_of(model.get("loaded_context_length")),
        quantization=text_of(model.get("quantization")) or None,
    )


def _ollama(client: Client, served: Served) -> Served:
    api, name = f"{served.root}/api", {"model": client.endpoint.model}
    # A chat with no messages loads the model. Ollama tells the context length only of a loaded one.
    has_api = bool(_ask(client, f"{api}/chat", {**name, "messages": [], "stream": False}))
    listed = _find(_ask(client, f"{api}/tags").get("models"), "name", served.model)
    loaded = _find(_ask(client, f"{api}/ps").get("models"), "name", served.model)
    shown = _ask(client, f"{api}/show", name)
    capabilities = shown.get("capabilities")
    quantization = text_of(object_of(listed.get("details")).get("quantization_level"))
    return replace(
        served,
        version=text_of(_ask(client, f"{api}/version").get("version")) or None,
        context_length=count_of(loaded.get("context_length")),
        quantization=None if quantization in ("", "unknown") else quantization,
        model_digest=text_of(listed.get("digest")) or None,
        has_ollama_api=has_api,
        ollama_think=think_setting(
            client.endpoint, isinstance(capabilities, list) and "thinking" in capabilities
        ),
    )


def _ask(client: Client, url: str, body: Json = None) -> dict[str, Json]:
    """An empty object where the server lacks the route or keeps it closed."""
    try:
        return client.retrying(lambda: client.fetch(url, body), retries=1)
    except (RequestFailed, ServerUnusable):
        return {}


def _find(entries: Json, key: str, name: str | None) -> dict[str, Json]:
    objects = map(object_of, entries if isinstance(entries, list) else ())
    return next((entry for entry in objects if entry.get(key) == name), {})


_READERS: dict[str | None, Callable[[Client, Served], Served]] = {
    LLAMA_CPP: _llama_cpp,
    LM_STUDIO: _lm_studio,
    OLLAMA: _ollama,
    VLLM: _vllm,
}
