"""Count the tokens of a text, for servers that report no usage. A chunk is not a token."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from benchlake.runners.endpoint.client import Client
from benchlake.runners.endpoint.failures import RequestFailed, ServerUnusable


class TokenCounter:
    """Asks the server's `/tokenize`, or else the model's tokenizer if it is already on this machine."""

    def __init__(self, client: Client, api_root: str) -> None:
        self._client = client
        self._url = f"{api_root.removesuffix('/v1')}/tokenize"

    def count(self, text: str) -> int | None:
        return self._counter(text) if self._counter else None

    @cached_property
    def _counter(self) -> Callable[[str], int | None] | None:
        return self._ask_server if self._ask_server("probe") else _local_counter(self._client.endpoint.model)

    def _ask_server(self, text: str) -> int | None:
        # llama.cpp reads `content` and vLLM reads `prompt`.
        body = {
            "model": self._client.endpoint.model,
            "content": text,
            "prompt": text,
            "add_special_tokens": False,
        }
        try:
            tokens = self._client.fetch(self._url, body).get("tokens")
        except (RequestFailed, ServerUnusable):
            return None
        return len(tokens) if isinstance(tokens, list) else None


def _local_counter(model: str) -> Callable[[str], int] | None:
    try:
        from huggingface_hub import try_to_load_from_cache
        from tokenizers import Tokenizer

        in_folder = Path(model) / "tokenizer.json"
        path = str(in_folder) if in_folder.is_file() else try_to_load_from_cache(model, "tokenizer.json")
    except (ImportError, OSError, ValueError):
        return None
    if not isinstance(path, str):
        return None
    tokenizer = Tokenizer.from_file(path)
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False).ids)
