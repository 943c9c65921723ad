"""Guesses at a reply's next tokens, copied from its prompt, itself, its hint and the shard's other replies.

A guess never changes a token: it is kept only where the model chooses it too. A wrong one costs a
token's computation, so each kind of guess is made only as far as its record in this shard warrants.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from benchlake.runners.local.reply import Reply

_CONTEXT_LENGTHS = (8, 4, 2, 1)
_LONGEST_STREAK = 4
_LONGEST_DRAFT = 32

# Costs in units of one token's computation, profiled on two CPU cores. A right guess saves its reply's
# share of a step, and of reading the step's pages from memory.
_STEP_COST = 35
_PAGE_COST = 0.03

Table: TypeAlias = dict[tuple[int, ...], tuple[int, int]]
"""For some tokens: the token that last followed them, and how many times running it did."""


class Guess(NamedTuple):
    token: int
    kind: tuple[int, int, int, tuple[bool, ...]]
    """Which table it comes from, the length matched, the streak, and which of the tables agree."""


class Drafter:
    def __init__(self) -> None:
        self._shared: Table = {}
        self._own: dict[Reply, Table] = {}
        self._hinted: dict[Reply, Table] = {}
        self._tried: Counter[object] = Counter()
        self._right: Counter[object] = Counter()

    def read_prompt(self, tokens: Sequence[int], reply: Reply | None) -> None:
        """Index a request's own tokens, or with no reply a shared prefix."""
        _index(self._own.setdefault(reply, {}) if reply else self._shared, tokens)
        if reply:
            _index(
                self._hinted.setdefault(reply, {}), [*reply.prompt[-2:], *reply.hint] if reply.hint else []
            )

    def observe(self, reply: Reply) -> None:
        """Learn from the reply's newest token, whether or not it was drafted."""
        if reply.finish_reason:
            del self._own[reply], self._hinted[reply]
            return
        *before, token = _tail(reply)
        for guess in self._guesses(reply, tuple(before)):
            self._tried[guess.kind] += 1
            self._right[guess.kind] += guess.token == token
        _remember(self._own[reply], tuple(before), token)
        _remember(self._shared, tuple(before), token)

    def draft(self, replies: Sequence[Reply], n_pages: int, most: int) -> list[list[int]]:
        """Drafts for the replies of one step, `most` tokens in all, as deep as is likely to pay."""
        worth = 1 + (_STEP_COST + _PAGE_COST * n_pages) / len(replies)
        drafts: list[list[int]] = [[] for _ in replies]
        chances = dict.fromkeys(range(len(replies)), 1.0)
        for depth in range(1, _LONGEST_DRAFT + 1):
            likely: dict[int, tuple[int, float]] = {}
            for row, chance in chances.items():
                reply = replies[row]
                guesses = self._guesses(reply, tuple(_tail(reply) + drafts[row]))
                if guesses and len(reply.tokens) + depth < reply.limit and len(likely) < most:
                    best = max(guesses, key=self._chance)
                    if (all_right := chance * self._chance(best)) * worth > 1:
                        likely[row] = best.token, all_right
            chances = {row: chance for row, (_, chance) in likely.items()}
            if not likely:
                break
            for row, (token, _) in likely.items():
                drafts[row].append(token)
            most -= len(likely)
        return drafts

    def _chance(self, guess: Guess) -> float:
        return (self._right[guess.kind] + 1) / (self._tried[guess.kind] + 2)

    def _guesses(self, reply: Reply, context: tuple[int, ...]) -> list[Guess]:
        """The longest match in each table."""
        found = {}
        for source, table in enumerate((self._hinted[reply], self._own[reply], self._shared)):
            for length in _CONTEXT_LENGTHS:
                if entry := table.get(context[-length:]):
                    found[source] = (length, *entry)
                    break
        tokens = [found[source][1] if source in found else None for source in range(3)]
        return [
            Guess(token, (source, length, streak, tuple(token == other for other in tokens)))
            for source, (length, token, streak) in found.items()
        ]


def _tail(reply: Reply) -> list[int]:
    length = _CONTEXT_LENGTHS[0] + 1
    return (reply.prompt[-length:] + reply.tokens[-length:])[-length:]


def _index(table: Table, tokens: Sequence[int]) -> None:
    for index in range(1, len(tokens)):
        _remember(table, tuple(tokens[max(0, index - _CONTEXT_LENGTHS[0]) : index]), tokens[index])


def _remember(table: Table, context: tuple[int, ...], token: int) -> None:
    for key in {context[-length:] for length in _CONTEXT_LENGTHS}:
        last, streak = table.get(key, (token, 0))
        table[key] = (token, min(streak + 1, _LONGEST_STREAK) if last == token else 0)
