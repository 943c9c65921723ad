"""Finding the cases of some suites in other text, however that text wraps them.

Texts are compared as words, apart from letter case, spacing and punctuation. A text quotes a case when it
holds every line of the case's request, and chance is an unlikely cause:

| The request is | and it counts when |
| --- | --- |
| long | it stands anywhere |
| of middle length | it is set off: on a line of its own, after a label, or in quotes or tags |
| short | it is set off, and so is its gold |

Weaker matches count when most of the texts have one, as they do after a harness has wrapped a whole suite.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from benchlake.hashing import Json
from benchlake.suites.case import Case
from benchlake.suites.requests import (
    CHOICE_LINE,
    RequestForm,
    plain_lines,
    request_forms,
    set_off_parts,
    strings_in,
)

_FEWEST_WEAK_MATCHES = 3


class Quote(NamedTuple):
    text: int
    """The place of the quoting text among those searched."""
    suite: int
    case_id: str


class _Match(NamedTuple):
    form: RequestForm
    is_set_off: bool
    has_gold: bool
    end: int


class RequestIndex:
    """The requests of some suites. A search takes time in proportion to the text, not to the suites."""

    def __init__(self, suites: Iterable[Sequence[Case]]) -> None:
        self._forms: dict[str, list[RequestForm]] = defaultdict(list)
        for number, cases in enumerate(suites):
            for key, form in request_forms(number, cases):
                self._forms[key].append(form)
        self._keys = sorted(f"{key} " for key in self._forms if key.count(" ") >= 2)
        self._has_tiny_keys = len(self._keys) < len(self._forms)
        self._anchors = {tuple(key.split(" ", 3)[:3]) for key in self._keys}
        """The first three words of each key. A key with fewer is found only where it is set off."""
        self._longest = max(map(len, self._keys), default=0)
        self._shorter: list[int] = []
        """For each key, the place of the longest key that it starts with, or -1."""
        for place, key in enumerate(self._keys):
            self._shorter.append(self._longest_prefix(key, place - 1))

    def search(self, texts: Iterable[Json], *, only_long: bool = False) -> list[Quote]:
        """Each text is a string, or any JSON value that holds strings, such as a list of messages."""
        strong, weak, n_texts = self.strong_and_weak(texts, only_long=only_long)
        is_systematic = (
            len({quote.text for quote in strong | weak}) * 2 > n_texts
            and len({quote[1:] for quote in strong | weak}) >= _FEWEST_WEAK_MATCHES
        )
        return sorted(strong | weak if is_systematic else strong)

    def strong_and_weak(
        self, texts: Iterable[Json], *, only_long: bool = False
    ) -> tuple[set[Quote], set[Quote], int]:
        """The matches that count on their own, the weaker ones, and the number of texts."""
        strong: set[Quote] = set()
        weak: set[Quote] = set()
        n_texts = 0
        for n_texts, text in enumerate(texts, 1):
            for form, is_set_off, has_gold, _ in self._matches(text, finds_parts=not only_long):
                quote = Quote(n_texts - 1, form.suite, form.case_id)
                if form.is_long or (is_set_off and (has_gold or not form.is_short)):
                    strong.add(quote)
                elif is_set_off or has_gold:
                    weak.add(quote)
        return strong, weak, n_texts

    def asked_in(self, prompt: Json) -> set[str]:
        """The ids of the cases that a prompt asks: it ends with them, where worked examples come first."""
        matches = self._matches(prompt, finds_parts=True)
        ranked = [((match.end, sum(map(len, match.form.lines))), match.form) for match in matches]
        best = max((rank for rank, _ in ranked), default=None)
        return {form.case_id for rank, form in ranked if rank == best}

    def _matches(self, text: Json, *, finds_parts: bool) -> Iterator[_Match]:
        strings = list(strings_in(text))
        whole = " ".join(["", *(line for string in strings for line in plain_lines(string)), ""])
        keys = set(self._keys_in(whole))
        needs_parts = finds_parts and (keys or self._has_tiny_keys)
        parts = {part for string in strings for part in set_off_parts(string)} if needs_parts else set()
        for key in keys | (parts & self._forms.keys()):
            for form in self._forms[key]:
                if form.lacks_choices and not form.is_long and any(map(CHOICE_LINE.search, strings)):
                    continue
                starts = [whole.rfind(f" {line} ") for line in form.lines]
                if min(starts) >= 0:
                    end = max(start + len(line) for start, line in zip(starts, form.lines, strict=True))
                    has_gold = form.gold not in ("", key) and form.gold in parts
                    yield _Match(form, key in parts, has_gold, end)

    def _keys_in(self, text: str) -> Iterator[str]:
        words = text.split()
        runs = zip(words, words[1:], words[2:], strict=False)
        for anchor in map(" ".join, self._anchors.intersection(runs)):
            start = -1
            while (start := text.find(f" {anchor} ", start + 1)) >= 0:
                rest = text[start + 1 : start + 1 + self._longest]
                place = self._longest_prefix(rest, bisect.bisect_right(self._keys, rest) - 1)
                while place >= 0:
                    yield self._keys[place][:-1]
                    place = self._shorter[place]

    def _longest_prefix(self, text: str, place: int) -> int:
        """`place` is the last key that sorts before the text. Any key that starts the text starts it too."""
        while place >= 0 and not text.startswith(self._keys[place]):
            place = self._shorter[place]
        return place
