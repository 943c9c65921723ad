"""What is known of a server and of the model that it serves."""

import re
from dataclasses import dataclass

LLAMA_CPP = "llama.cpp"
LM_STUDIO = "LM Studio"
MLX_LM = "mlx-lm"
OLLAMA = "Ollama"
SGLANG = "SGLang"
VLLM = "vLLM"

MLX_DEFAULT_MODEL = "default_model"
"""mlx_lm.server's name for the model that it was started with, and the only one that gets its adapter."""


@dataclass(frozen=True, slots=True)
class Served:
    api_root: str
    model: str | None = None
    software: str | None = None
    source: str | None = None
    """The weights behind an alias, as vLLM names them."""
    parameters: int | None = None
    weights_bytes: int | None = None
    version: str | None = None
    context_length: int | None = None
    quantization: str | None = None
    model_digest: str | None = None
    request_name: str | None = None
    """The name to send in requests, where it is not the one that the user gave."""
    has_ollama_api: bool = False
    """Whether Ollama's own routes answer. A proxy in front of it may pass on only OpenAI's."""
    ollama_think: bool | str | None = None
    """Ollama's `think` setting, which stands in for the template's arguments."""

    @property
    def root(self) -> str:
        """Where the server's own routes are."""
        return self.api_root.removesuffix("/v1")


def public_model_name(name: str) -> str:
    """Servers name a model by its path, whose folders can hold a user's name."""
    if re.match(r"[/\\~]|[A-Za-z]:[/\\]", name):
        return re.split(r"[/\\]", name.rstrip("/\\"))[-1]
    return name
