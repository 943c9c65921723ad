"""What a server says that it serves. Nothing here can be checked from outside, so it is marked unverified."""

import re
from dataclasses import dataclass

from benchlake.console import warn
from benchlake.errors import first_few
from benchlake.hashing import Json
from benchlake.runners.endpoint.client import Client, NotFound
from benchlake.runners.endpoint.failures import (
    BrokenReply,
    RequestFailed,
    ServerUnusable,
    TimedOut,
    Unreachable,
)
from benchlake.runners.endpoint.replies import count_of, object_of
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.host import describe_host
from benchlake.warehouse.evidence.provenance import Provenance

LLAMA_CPP = "llama.cpp"
VLLM = "vLLM"
_SOFTWARE = {"llamacpp": LLAMA_CPP, "vllm": VLLM, "sglang": "SGLang", "library": "Ollama"}


@dataclass(frozen=True, slots=True)
class Served:
    api_root: str
    model: str | None = None
    software: str | None = None
    source: str | None = None
    """The weights behind an alias, as vLLM names them."""
    parameters: int | None = None
    weights_bytes: int | None = None


def ask_identity(client: Client) -> Served:
    """Find the API under the endpoint's address, and the model in its list. A server need not have a list."""
    endpoint = client.endpoint
    for root in endpoint.api_roots:
        if (models := _list_models(client, root)) is not None:
            return _identify(endpoint, root, models)
    return Served(endpoint.api_roots[0])


def describe_served(endpoint: Endpoint, served: Served) -> Provenance:
    details = {
        "identity": "unverified",
        "endpoint": endpoint.public_name,
        "served_model": served.model,
        "served_source": served.source,
        "served_weights_bytes": served.weights_bytes,
        **{f"template_args.{name}": value for name, value in endpoint.template_args.items()},
    }
    return Provenance(
        runner="endpoint",
        model=public_model_name(endpoint.model),
        parameters=served.parameters,
        engine=served.software,
        host=describe_host() if endpoint.is_loopback else None,
        details={name: value for name, value in details.items() if value is not None},
    )


def public_model_name(name: str) -> str:
    """Servers name a model by its path, whose folders can hold a user's name."""
    if re.match(r"[/\\~]|[A-Za-z]:[/\\]", name):
        return re.split(r"[/\\]", name.rstrip("/\\"))[-1]
    return name


def _list_models(client: Client, root: str) -> list[dict[str, Json]] | None:
    origin = client.endpoint.origin

    def attempt() -> Json:
        try:
            return client.fetch(f"{root}/models").get("data")
        except Unreachable as failure:
            raise ServerUnusable(
                f"No server answers at {origin}: {failure}. Start it, or correct the endpoint's address."
            ) from None
        except TimedOut as failure:
            raise ServerUnusable(
                f"The server at {origin} does not answer: it {failure}. Restart it, or raise --timeout."
            ) from None
        except BrokenReply:
            # Some servers answer any unknown route with status 200 and a page or an error.
            return None

    try:
        models = client.retrying(attempt)
    except (NotFound, RequestFailed):
        return None
    if not isinstance(models, list):
        return None
    return [model for model in models if isinstance(object_of(model).get("id"), str)]


def _identify(endpoint: Endpoint, root: str, models: list[dict[str, Json]]) -> Served:
    names = {endpoint.model, f"{endpoint.model}:latest"}
    entry = next((model for model in models if model["id"] in names), None)
    if entry is None and models:
        # llama.cpp answers to any name, so a run could be labelled with a model that was never loaded.
        listed = first_few([public_model_name(model["id"]) for model in models])
        warn(f"The server lists {listed}, not {endpoint.model!r}. Check that this is the model you mean.")
        entry = models[0] if len(models) == 1 else None
    if entry is None:
        return Served(root)
    meta, source = object_of(entry.get("meta")), entry.get("root")
    return Served(
        api_root=root,
        model=public_model_name(entry["id"]),
        software=_SOFTWARE.get(str(entry.get("owned_by"))),
        source=public_model_name(source) if isinstance(source, str) else None,
        parameters=count_of(meta.get("n_params"), limit=2**63),
        weights_bytes=count_of(meta.get("size"), limit=2**63),
    )
