"""The prompts of a shard as a tree of spans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from benchlake.runners.local.reply import Reply

PAGE = 32
"""Tokens in one page of the cache. A page belongs to one span."""

# Each stored prefix costs a call in every layer of every step. One that would save fewer tokens than
# this is still computed once, but each request gets a copy.
_LEAST_SAVING = 256


@dataclass(slots=True, eq=False)
class Span:
    """Consecutive tokens: a prefix that several requests share, or the rest of one request and its reply."""

    tokens: list[int]
    parent: "Span | None"
    reply: Reply | None = None
    n_replies: int = 1
    """Unfinished replies that need this span."""
    pages: list[int] = field(default_factory=list)
    n_cached: int = 0

    @property
    def start(self) -> int:
        """The position of the first token in its prompt."""
        return sum(len(prefix.tokens) for prefix in self.ancestors())

    @property
    def is_decoding(self) -> bool:
        return bool(self.reply and self.reply.tokens) and self.n_cached == len(self.tokens) - 1

    def ancestors(self) -> Iterator["Span"]:
        span = self.parent
        while span:
            yield span
            span = span.parent

    def slots(self, first: int, end: int) -> list[int]:
        """Where in the cache the keys and values of `tokens[first:end]` lie."""
        return [self.pages[index // PAGE] * PAGE + index % PAGE for index in range(first, end)]

    def pages_to_hold(self, reply_tokens: int) -> int:
        """Pages needed once the reply has this many tokens."""
        growth = min(reply_tokens, self.reply.limit - 1) - len(self.reply.tokens) if self.reply else 0
        return pages_for(len(self.tokens) + max(0, growth))


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE)


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def build_spans(replies: Sequence[Reply]) -> list[Span]:
    """Depth first: each prefix comes just before the spans that continue it."""
    spans: list[Span] = []
    pending: list[tuple[list[Reply], Span | None]] = [(sorted(replies, key=_shareable), None)]
    while pending:
        group, parent = pending.pop()
        start = parent.start + len(parent.tokens) if parent else 0
        common = common_length(_shareable(group[0]), _shareable(group[-1]))
        if common - start >= PAGE // 2 and (common - start) * (len(group) - 1) >= _LEAST_SAVING:
            parent = Span(group[0].prompt[start:common], parent, n_replies=len(group))
            spans.append(parent)
            start = common
        if common == len(_shareable(group[-1])):
            spans += [Span(reply.prompt[start:], parent, reply) for reply in group]
        else:
            branches = groupby(group, key=lambda reply: _shareable(reply)[common : common + 1])
            pending += reversed([(list(branch), parent) for _, branch in branches])
    return spans


def _shareable(reply: Reply) -> list[int]:
    """A prompt's last token stays with its request, which needs that token's logits."""
    return reply.prompt[:-1]
