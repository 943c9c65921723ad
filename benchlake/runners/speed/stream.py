"""Fold the events of one streamed reply into its timing."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from benchlake.hashing import Json
from benchlake.runners.endpoint.replies import Reply, object_of, read_event
from benchlake.runners.speed.timing import Timing
from benchlake.runners.speed.token_counts import TokenCounter


class Chunk(NamedTuple):
    at_ms: float
    text: str
    is_answer: bool
    tokens_so_far: int | None


@dataclass
class Stream:
    chunks: list[Chunk] = field(default_factory=list)
    usage: Reply = field(default_factory=Reply)
    finish_reason: str | None = None
    finished_ms: float | None = None
    server_rate: float | None = None

    def add(self, at_ms: float, event: dict[str, Json]) -> None:
        delta = read_event(event)
        if delta.text or delta.reasoning or delta.tool_calls:
            text = delta.reasoning + delta.text + "".join(map(_call_text, delta.tool_calls))
            self.chunks.append(
                Chunk(at_ms, text, bool(delta.text or delta.tool_calls), delta.generated_tokens)
            )
        # Some servers put a usage of zero in every event.
        if delta.generated_tokens:
            self.usage = delta
        if delta.finish_reason and self.finish_reason is None:
            self.finish_reason, self.finished_ms = delta.finish_reason, at_ms
        rate = object_of(event.get("timings")).get("predicted_per_second")
        if isinstance(rate, float) and math.isfinite(rate):
            self.server_rate = rate

    def timing(self, total_ms: float, counter: TokenCounter) -> Timing:
        if not self.chunks:
            return Timing(total_ms, chunks=0, finish_reason=self.finish_reason, error="the reply was empty")
        text = "".join(chunk.text for chunk in self.chunks)
        # The joined text, since a token that two chunks share would be counted in both.
        tokens = self.usage.generated_tokens or counter.count(text) or None
        # The usage counts the token that ends the turn, which arrives as a finish reason with no text.
        has_end_token = self.finish_reason == "stop" and self.usage.generated_tokens == len(self.chunks) + 1
        return Timing(
            total_ms=total_ms,
            ttft_ms=self.chunks[0].at_ms,
            first_answer_ms=next((chunk.at_ms for chunk in self.chunks if chunk.is_answer), None),
            last_token_ms=self.finished_ms if has_end_token else self.chunks[-1].at_ms,
            chunks=len(self.chunks),
            prompt_tokens=self.usage.prompt_tokens,
            cached_tokens=self.usage.cached_tokens,
            generated_tokens=tokens,
            first_chunk_tokens=tokens and self._first_chunk_tokens(tokens, has_end_token, counter),
            token_source=None if tokens is None else "usage" if self.usage.generated_tokens else "tokenizer",
            server_decode_tok_s=self.server_rate,
            finish_reason=self.finish_reason,
            output=text,
        )

    def _first_chunk_tokens(self, tokens: int, has_end_token: bool, counter: TokenCounter) -> int:
        """Exact where the counts or a tokenizer settle it, or else the chunk's share of the text."""
        first, later = self.chunks[0], len(self.chunks) - 1
        if not later:
            return tokens
        most = tokens - later - has_end_token
        if most <= 1:
            return 1
        share = len(first.text) / sum(len(chunk.text) for chunk in self.chunks)
        return min(most, first.tokens_so_far or counter.count(first.text) or max(1, round(tokens * share)))


def _call_text(call: dict[str, Json]) -> str:
    function = object_of(call.get("function"))
    return f"{function.get('name') or ''}{function.get('arguments') or ''}" or " "
