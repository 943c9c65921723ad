"""Which tokens go into each step, and which pages of the cache they use."""

import heapq
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchlake.runners.local.budget import Budget
from benchlake.runners.local.engine.drafts import Drafter
from benchlake.runners.local.engine.tree import PAGE, Span, build_spans, common_length, pages_for
from benchlake.runners.local.reply import Reply

# Until they have shown otherwise, hints are taken to give a reply this many tokens a step. That belief weighs
# as much as so many steps of one reply.
_HINTED_PACE = 12
_PRIOR_STEPS = 256


class Chunk(NamedTuple):
    """The tokens of one span in one step. They follow the span's cached tokens."""

    span: Span
    tokens: list[int]


@dataclass(slots=True)
class StepPlan:
    """One step. Its chunks are in the tree's order, so those under one prefix are side by side."""

    decoding: list[Chunk] = field(default_factory=list)
    """Each is a reply's newest token, then any drafted ones."""
    reading: list[Chunk] = field(default_factory=list)
    """Each is a part of a prompt."""
    copies: dict[int, int] = field(default_factory=dict)
    """Cache slots to fill, each from a slot that holds the same token after the same prefix."""


class Scheduler:
    def __init__(self, replies: Sequence[Reply], budget: Budget, drafter: Drafter | None) -> None:
        self._budget = budget
        self._drafter = drafter
        self._waiting = deque(build_spans(replies))
        self._active: list[Span] = []
        self._n_finished = self._n_generated = self._n_reply_steps = 0
        self._prior_pace = _HINTED_PACE if drafter and any(reply.hint for reply in replies) else 1
        self.n_pages = _pages_needed(self._waiting, budget)
        # The lowest free page is always used first, which keeps those in use close together.
        self._free = list(range(self.n_pages))

    @property
    def is_done(self) -> bool:
        return not (self._waiting or self._active)

    def plan(self) -> StepPlan:
        plan = StepPlan()
        self._make_room_to_decode()
        plan.decoding = self._decode([span for span in self._active if span.is_decoding])
        self._n_reply_steps += len(plan.decoding)
        room = self._budget.step_tokens - sum(len(chunk.tokens) for chunk in plan.decoding)
        unread = deque(
            span for span in self._active if span.n_cached < len(span.tokens) and not span.is_decoding
        )
        while room > 0 and (next_span := unread.popleft() if unread else self._admit(plan)):
            tokens = next_span.tokens[next_span.n_cached : next_span.n_cached + room]
            plan.reading.append(Chunk(next_span, tokens))
            room -= len(tokens)
        return plan

    def record_token(self, span: Span, reply: Reply) -> None:
        """Take note that the reply has grown by a token, or has ended."""
        self._n_generated += 1
        if self._drafter:
            self._drafter.observe(reply)
        if reply.finish_reason is None:
            span.tokens.append(reply.tokens[-1])
            return
        self._n_finished += 1
        for needed in (span, *span.ancestors()):
            needed.n_replies -= 1
            if not needed.n_replies:
                self._release(needed)

    def _make_room_to_decode(self) -> None:
        """Where the cache is full, the newest spans go back to waiting, to be read again later."""
        for span in list(self._active):
            while span.pages and not self._grow(span, len(span.tokens)):
                self._waiting.appendleft(self._active[-1])
                self._release(self._active[-1])

    def _decode(self, spans: Sequence[Span]) -> list[Chunk]:
        chunks = [Chunk(span, span.tokens[-1:]) for span in spans]
        if self._drafter and spans:
            replies = [span.reply for span in spans if span.reply]
            # Half of a step at most, since each of these tokens needs logits over the whole vocabulary.
            most = self._budget.step_tokens // 2 - len(spans)
            drafts = self._drafter.draft(replies, sum(len(span.pages) for span in spans), most)
            for (span, tokens), draft in zip(chunks, drafts, strict=True):
                if self._grow(span, len(span.tokens) + len(draft)):
                    tokens += draft
        return chunks

    def _admit(self, plan: StepPlan) -> Span | None:
        """Start the next span if it fits beside the pages that the active replies are likely to need."""
        if not self._waiting or sum(bool(span.reply) for span in self._active) >= self._useful_rows():
            return None
        span = self._waiting[0]
        wanted = sum(self._likely_growth(one) for one in (*self._active, span))
        if wanted > len(self._free):
            return None
        self._grow(span, len(span.tokens))
        if sibling := next((one for one in reversed(self._active) if one.parent is span.parent), None):
            span.n_cached = common_length(sibling.tokens, span.tokens[:-1])
            for source, target in zip(
                sibling.slots(0, span.n_cached), span.slots(0, span.n_cached), strict=True
            ):
                plan.copies[target] = plan.copies.get(source, source)
        if self._drafter:
            self._drafter.read_prompt(span.tokens, span.reply)
        self._active.append(self._waiting.popleft())
        return span

    def _useful_rows(self) -> int:
        """Where drafts are mostly right, a few replies fill a step, and more would only take up the cache."""
        pace = (self._n_generated + self._prior_pace * _PRIOR_STEPS) / (self._n_reply_steps + _PRIOR_STEPS)
        return min(self._budget.rows, math.ceil(0.75 * self._budget.step_tokens / pace))

    def _likely_growth(self, span: Span) -> int:
        """In pages. Until some replies have ended, a short request is taken to get a short reply."""
        if self._n_finished:
            reply_tokens = self._n_generated // self._n_finished
        else:
            n_asked = len(span.tokens) - (len(span.reply.tokens) if span.reply else 0)
            reply_tokens = PAGE if n_asked <= PAGE else 2 * PAGE
        return max(0, span.pages_to_hold(reply_tokens) - len(span.pages))

    def _grow(self, span: Span, n_tokens: int) -> bool:
        lacking = pages_for(n_tokens) - len(span.pages)
        if lacking > len(self._free):
            return False
        span.pages += [heapq.heappop(self._free) for _ in range(lacking)]
        return True

    def _release(self, span: Span) -> None:
        self._active.remove(span)
        for page in span.pages:
            heapq.heappush(self._free, page)
        span.pages, span.n_cached = [], 0


def _pages_needed(spans: Sequence[Span], budget: Budget) -> int:
    """The budget, but no more than the whole shard could fill, and no less than one request needs."""
    full = {span: span.pages_to_hold(span.reply.limit if span.reply else 0) for span in spans}
    largest = max(full[span] + sum(full[prefix] for prefix in span.ancestors()) for span in spans)
    return max(largest, min(budget.cache_tokens // PAGE, sum(full.values())))
