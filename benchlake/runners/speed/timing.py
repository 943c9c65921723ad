"""The facts of one timed request, and the protocol that every measurement follows."""

import secrets
from dataclasses import dataclass
from typing import Protocol

from benchlake.runners.runner import Decoding, Request
from benchlake.warehouse.evidence.provenance import Provenance

WARMUPS = 3

# It asks for far more than the token limit, so that few models stop early.
_TASK = (
    "Write a long, detailed story of at least a thousand words about a lighthouse keeper who finds "
    "a map in a bottle. Describe the island, the weather, the voyage and everyone she meets."
)


@dataclass(frozen=True, slots=True)
class Timing:
    """Times run from the moment that the request was sent. What is unknown is None."""

    total_ms: float | None = None
    ttft_ms: float | None = None
    """To the first content, reasoning or tool call."""
    first_answer_ms: float | None = None
    """To the first content or tool call, which comes later in a model that reasons first."""
    last_token_ms: float | None = None
    chunks: int | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    generated_tokens: int | None = None
    first_chunk_tokens: int | None = None
    token_source: str | None = None
    """`usage`, `tokenizer`, or `model` for a local one."""
    server_decode_tok_s: float | None = None
    peak_gpu_mib: float | None = None
    finish_reason: str | None = None
    error: str | None = None
    output: str | None = None


class Subject(Protocol):
    """A loaded model, ready to be timed."""

    @property
    def provenance(self) -> Provenance: ...

    @property
    def pid(self) -> int | None:
        """The process whose memory counts, where it runs on this machine."""

    @property
    def weights_bytes(self) -> int | None: ...

    def time_request(self, decoding: Decoding) -> Timing: ...


def fresh_request() -> Request:
    """The prompt starts with digits that were never sent before, so no prompt cache can answer it."""
    prefix = f"{secrets.randbelow(9 * 10**11) + 10**11}"
    return Request(prefix, [{"role": "user", "content": f"{prefix}. {_TASK}"}])
