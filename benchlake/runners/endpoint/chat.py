"""Chat requests to a served model, and the watch that stops a run whose server has gone."""

import secrets
import threading
import time
from collections.abc import Sequence

from benchlake.hashing import Json
from benchlake.runners.endpoint.client import Client
from benchlake.runners.endpoint.failures import (
    ModelFailed,
    Rejected,
    RequestFailed,
    ServerUnusable,
    Unreachable,
)
from benchlake.runners.endpoint.identity import LLAMA_CPP, VLLM, Served
from benchlake.runners.endpoint.replies import Reply, read_completion
from benchlake.runners.runner import Decoding, Request
from benchlake.suites.case import Tool

FAILURES_BEFORE_PROBE = 4

# These servers take sampling defaults from the model's own files or their command line. Others refuse
# parameters that they do not know.
_NO_PENALTY = {"frequency_penalty": 0, "presence_penalty": 0}
_NEUTRAL_SAMPLING: dict[str | None, dict[str, Json]] = {
    LLAMA_CPP: {**_NO_PENALTY, "top_k": 0, "min_p": 0, "repeat_penalty": 1},
    VLLM: {**_NO_PENALTY, "top_k": -1, "min_p": 0, "repetition_penalty": 1},
}
_PROBE_TOOL: Tool = {
    "type": "function",
    "function": {
        "name": "wait",
        "description": "Do nothing.",
        "parameters": {"type": "object", "properties": {}},
    },
}


class Chat:
    """Safe to share between threads."""

    def __init__(self, client: Client, served: Served, *, reuses_prompts: bool = False) -> None:
        """`reuses_prompts` suits long conversations. It is ignored where it could mix up two adapters."""
        self.client = client
        self.served = served
        self.url = f"{served.api_root}/chat/completions"
        self._limit_key = "max_tokens"
        self._caches_prompts = reuses_prompts and served.software == LLAMA_CPP and not self._has_adapters()
        self._cache_salt = secrets.token_hex(16)
        self._failures_in_a_row = 0
        self._lock = threading.Lock()

    def body(self, request: Request, decoding: Decoding) -> dict[str, Json]:
        endpoint = self.client.endpoint
        body: dict[str, Json] = {
            "model": endpoint.model,
            "messages": list(request.messages),
            self._limit_key: decoding.max_new_tokens,
            "temperature": decoding.temperature,
            "top_p": decoding.top_p,
            "seed": request.seed % 2**31,
            **_NEUTRAL_SAMPLING.get(self.served.software, {}),
        }
        if request.tools:
            body["tools"] = list(request.tools)
        if decoding.stop:
            body["stop"] = list(decoding.stop)
        if endpoint.template_args:
            body["chat_template_kwargs"] = dict(endpoint.template_args)
        # Both servers have answered one adapter's prompt from another adapter's cache.
        if self.served.software == LLAMA_CPP:
            body["cache_prompt"] = self._caches_prompts
        elif self.served.software == VLLM:
            body["cache_salt"] = self._cache_salt
        return body

    def complete(self, request: Request, decoding: Decoding) -> tuple[Reply, float]:
        """The reply, and the milliseconds that its successful attempt took.

        Raises `RequestFailed` if this request is lost, and `ServerUnusable` if all later ones would be.
        """
        try:
            answer = self.client.retrying(lambda: self._attempt(request, decoding))
        except ModelFailed:
            self._failures_in_a_row = 0
            raise
        except RequestFailed as failure:
            self._check_alive(failure, request.tools)
            raise
        self._failures_in_a_row = 0
        return answer

    def adapt(self, body: dict[str, Json], rejection: Rejected) -> bool:
        """Switch to the token limit's newer name if the server asks for it, and say whether it did."""
        if "max_tokens" in body and "max_completion_tokens" in str(rejection):
            self._limit_key = "max_completion_tokens"
            return True
        return False

    def _has_adapters(self) -> bool:
        try:
            with self.client.open(f"{self.served.api_root.removesuffix('/v1')}/lora-adapters") as pieces:
                return b"".join(pieces).strip() != b"[]"
        except (RequestFailed, ServerUnusable):
            return True

    def _attempt(self, request: Request, decoding: Decoding) -> tuple[Reply, float]:
        body = self.body(request, decoding)
        started = time.perf_counter()
        try:
            reply = read_completion(self.client.fetch(self.url, body))
        except Rejected as failure:
            if not self.adapt(body, failure):
                raise
            return self._attempt(request, decoding)
        return reply, (time.perf_counter() - started) * 1000

    def _check_alive(self, failure: RequestFailed, tools: Sequence[Tool]) -> None:
        """Tell a streak of hard cases from a server that is down, by sending it the simplest request."""
        with self._lock:
            self._failures_in_a_row += 1
            if self._failures_in_a_row < FAILURES_BEFORE_PROBE and not isinstance(failure, Unreachable):
                return
            self._failures_in_a_row = 0
        probe = Request("probe", [{"role": "user", "content": "Hello."}], [_PROBE_TOOL] if tools else ())
        origin = self.client.endpoint.origin
        try:
            self.client.retrying(lambda: self._attempt(probe, Decoding(max_new_tokens=1)), retries=1)
        except ModelFailed:
            return
        except Rejected as rejection:
            advice = (
                "Turn on its tool calling, or list the tools in the prompt." if tools else "Check its log."
            )
            raise ServerUnusable(
                f"The server at {origin} rejects every request ({rejection}). {advice}"
            ) from None
        except RequestFailed as outage:
            raise ServerUnusable(
                f"The server at {origin} has stopped answering: {outage}. "
                "When it is back, run the same command again to carry on."
            ) from None
