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
import itertools
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from benchlake.hashing import Json
from benchlake.suites.case import Case

SHORT_BYTES = 20
LONG_BYTES = 60
_FEWEST_WEAK_MATCHES = 3

_PUNCTUATION = ".,;:!?\"'`()[]{}\u2018\u2019\u201c\u201d\u3001\u3002\u300c\u300d"
_AS_SPACES = str.maketrans(dict.fromkeys(_PUNCTUATION, " "))
# Thai, Japanese and Chinese put no space between words, so each character counts as one, as a symbol does.
_ONE_CHARACTER_WORD = re.compile("[#-&*+/<->@^|~\\\\\u0e00-\u0e7f\u2010-\u9fff-]")
_OPENING = re.compile(r"^\s*(?:[-*>#]+|\d+[.)])\s|[:\uff1a]")
_TAG = r"<[^<>\s]*>|\[/?[A-Z_]+\]"
_DIVIDER = re.compile(rf"{_TAG}|[\"\u201c\u201d`|\t\u2192]|\*\*|[-=]>")
_WRAPPING = re.compile(rf"^(?:{_TAG}|[#\s])*(?:[A-Za-z]+(?: [A-Za-z]+)?:(?!\S))?|(?:{_TAG})+$")
_CHOICE = re.compile(r"^[ \t]*\(?[A-Z][.)][ \t]+(.+)", re.MULTILINE)


class Quote(NamedTuple):
    text: int
    """The place of the quoting text among those searched."""
    suite: int
    case_id: str


class _Reading(NamedTuple):
    """One form in which a case can be recognised. Its lines and gold are `plain_words`."""

    suite: int
    case_id: str
    lines: Sequence[str]
    gold: str
    is_short: bool
    is_long: bool
    lacks_choices: bool = False
    """Questions such as "Which of these is true?" differ only in their choices."""


class RequestIndex:
    """The requests of some suites. A search takes time in proportion to the text, not to the suites."""

    def __init__(self, suites: Iterable[Sequence[Case]]) -> None:
        self._readings: dict[str, list[_Reading]] = defaultdict(list)
        for number, cases in enumerate(suites):
            for key, reading in _readings(number, cases):
                self._readings[key].append(reading)
        self._keys = sorted(f"{key} " for key in self._readings if key.count(" ") >= 2)
        self._has_tiny_keys = len(self._keys) < len(self._readings)
        self._anchors = {tuple(key.split(" ", 3)[:3]) for key in self._keys}
        """The first three words of each key. A key with fewer is found only where it is set off."""
        self._longest = max(map(len, self._keys), default=0)
        self._shorter: list[int] = []
        """For each key, the place of the longest key that it starts with, or -1."""
        for place, key in enumerate(self._keys):
            self._shorter.append(self._longest_prefix(key, place - 1))

    def search(self, texts: Iterable[Json], *, only_long: bool = False) -> list[Quote]:
        """Each text is a string, or any JSON value that holds strings, such as a list of messages."""
        strong: list[Quote] = []
        weak: list[Quote] = []
        n_texts = 0
        for n_texts, text in enumerate(texts, 1):
            for reading, is_strong in self._matches(list(strings_in(text)), only_long):
                (strong if is_strong else weak).append(Quote(n_texts - 1, reading.suite, reading.case_id))
        is_systematic = (
            len({quote.text for quote in strong + weak}) * 2 > n_texts
            and len({quote[1:] for quote in strong + weak}) >= _FEWEST_WEAK_MATCHES
        )
        return sorted(set(strong + weak if is_systematic else strong))

    def _matches(self, strings: Sequence[str], only_long: bool) -> Iterator[tuple[_Reading, bool]]:
        whole = " ".join(["", *(line for string in strings for line in _lines(string)), ""])
        keys = set(self._keys_in(whole))
        wants_pieces = not only_long and (keys or self._has_tiny_keys)
        pieces = {piece for string in strings for piece in _set_off(string)} if wants_pieces else set()
        for key in keys | (pieces & self._readings.keys()):
            for reading in self._readings[key]:
                if not all(line == key or f" {line} " in whole for line in reading.lines):
                    continue
                if reading.lacks_choices and not reading.is_long and any(map(_CHOICE.search, strings)):
                    continue
                is_set_off, has_gold = key in pieces, reading.gold not in ("", key) and reading.gold in pieces
                if reading.is_long or (is_set_off and (has_gold or not reading.is_short)):
                    yield reading, True
                elif is_set_off or has_gold:
                    yield reading, False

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


def case_text(case: Case) -> Json:
    """What a case would publish, in the form that `RequestIndex.search` takes."""
    said = [[message.get("content"), message.get("tool_calls")] for message in case.messages]
    labels = [label for label in (case.id, case.family, case.scenario) if label and " " in label]
    return [said, _gold_text(case), labels, list(case.tags.values())]


def strings_in(value: Json) -> Iterator[str]:
    """The strings within a value, and within any of them that is JSON text."""
    if isinstance(value, str):
        yield value
        value = _document(value)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


@lru_cache(maxsize=4096)
def plain_words(text: str) -> str:
    """The words and symbols of a text, in lower case, with one space between them."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_AS_SPACES)
    return " ".join(_ONE_CHARACTER_WORD.sub(r" \g<0> ", folded).split())


def _readings(suite: int, cases: Sequence[Case]) -> Iterator[tuple[str, _Reading]]:
    """Each reading under its key, the line by which it is looked up."""
    turns = [_turns(case, ("user",)) for case in cases]
    if len(set(turns)) == 1 < len(cases):
        # Every case asks the same, so what tells them apart stands in the other messages.
        turns = [_turns(case, ("system", "developer", "user", "assistant", "tool")) for case in cases]
    requests = [_lines_and_choices(texts) for texts in turns]
    distinct = {lines for lines, _ in requests}
    counts = Counter(line for lines in distinct for line in set(lines))
    cores = _without_template(distinct, counts)
    fields = [_fields(texts) for texts in turns]
    field_counts = Counter(field for each in set(fields) for field in each)

    def key(lines: Sequence[str]) -> str:
        return lines[0] if len(lines) == 1 else min(lines, key=lambda line: (counts[line], -len(line)))

    for case, (lines, choices), values in zip(cases, requests, fields, strict=True):
        if not lines:
            continue
        gold, core = plain_words(_gold_text(case)), cores[lines]
        whole, own = (*lines, *choices), _size(line for line in core if counts[line] <= 1)
        is_long = own + _size(choices) >= LONG_BYTES
        yield key(lines), _Reading(suite, case.id, whole, gold, _size(whole) < SHORT_BYTES, is_long)
        if core != whole and _size(core) >= SHORT_BYTES:
            yield key(core), _Reading(suite, case.id, core, gold, False, own >= LONG_BYTES, bool(choices))
        for field in values:
            if field_counts[field] == 1 and (size := _size(field)) >= SHORT_BYTES:
                yield key(field), _Reading(suite, case.id, field, gold, False, size >= LONG_BYTES)


def _turns(case: Case, roles: Sequence[str]) -> tuple[str, ...]:
    if not case.messages:
        # Some tables of results have no column for the request, and use it as the id.
        return (case.id,) if " " in case.id else ()
    contents = (message.get("content") for message in case.messages if message.get("role") in roles)
    parts = (part for content in contents for part in (content if isinstance(content, list) else [content]))
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return tuple(text for text in texts if isinstance(text, str))


def _lines_and_choices(turns: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Lines lose their labels and tags, and choices their letters: each harness writes its own."""
    lines: list[str] = []
    choices: list[str] = []
    for line in (line for turn in turns for line in turn.splitlines()):
        if lines and (choice := _CHOICE.fullmatch(line)):
            choices.append(plain_words(choice[1]))
        elif words := plain_words(_WRAPPING.sub("", line)):
            lines.append(words)
    return tuple(lines), tuple(filter(None, choices))


def _without_template(
    requests: set[tuple[str, ...]], counts: Counter[str]
) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Each request without the lines that most have, and the words with which all start or end."""
    most = max(len(requests) / 2, 1)
    cores = {lines: [line for line in lines if counts[line] <= most] for lines in requests}
    own = [lines for lines in cores.values() if lines]
    if len(own) > 1:
        head = _shared_start([lines[0] for lines in own])
        tail = _shared_start([lines[-1][::-1] for lines in own])
        for lines in own:
            lines[-1] = lines[-1][: len(lines[-1]) - tail]
            lines[0] = lines[0][head:]
    return {request: tuple(filter(None, lines)) for request, lines in cores.items()}


def _shared_start(texts: Sequence[str]) -> int:
    """The length of the whole words with which all the texts start."""
    pairs = zip(min(texts).split(" ")[:-1], max(texts).split(" ")[:-1], strict=False)
    return sum(len(word) + 1 for word, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def _fields(turns: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """The lines of each text field of a request that is a JSON object, as an lm-eval document is."""
    document = _document(turns[-1]) if turns else None
    values = document.values() if isinstance(document, dict) else ()
    return tuple(tuple(_lines(value)) for value in values if isinstance(value, str))


def _set_off(text: str) -> Iterator[str]:
    yield " ".join(_lines(text))
    for line in text.splitlines():
        for piece in {line, *_DIVIDER.split(line)}:
            yield plain_words(piece)
            # Labels stand at the start of a line, and a long line can hold thousands of colons.
            for opening in itertools.islice(_OPENING.finditer(piece), 3):
                yield plain_words(piece[opening.end() :])


def _lines(text: str) -> list[str]:
    return [words for line in text.splitlines() if (words := plain_words(line))]


def _gold_text(case: Case) -> str:
    return case.target if isinstance(case.target, str) else json.dumps(case.target, ensure_ascii=False)


def _document(text: str) -> Json:
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return None


def _size(lines: Iterable[str]) -> int:
    return len(" ".join(lines).encode(errors="replace"))
