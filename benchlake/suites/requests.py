"""The text of a case's request, in the forms in which it can be recognised after a harness has wrapped it."""

import itertools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from benchlake.hashing import Json
from benchlake.suites.case import Case

SHORT_BYTES = 20
LONG_BYTES = 60
_MOST_CHOICES = 26

_PUNCTUATION = ".,;:!?\"'`()[]{}\u2018\u2019\u201c\u201d\u3001\u3002\u300c\u300d"
_AS_SPACES = str.maketrans(dict.fromkeys(_PUNCTUATION, " "))
# Thai, Japanese and Chinese put no space between words, so each character counts as one, as a symbol does.
_ONE_CHARACTER_WORD = re.compile("[#-&*+/<->@^|~\\\\\u0e00-\u0e7f\u2010-\u9fff-]")
_OPENING = re.compile(r"^\s*(?:[-*>#]+|\d+[.)])\s|[:\uff1a]")
_TAG = r"<[^<>\s]*>|\[/?[A-Z_]+\]"
_DIVIDER = re.compile(rf"{_TAG}|[\"\u201c\u201d`|\t\u2192]|\*\*|[-=]>")
_WRAPPING = re.compile(rf"^(?:{_TAG}|[#\s])*(?:[A-Za-z]+(?: [A-Za-z]+)?:(?!\S))?|(?:{_TAG})+$")
CHOICE_LINE = re.compile(r"^[ \t]*\(?[A-Z][.)][ \t]+(.+)", re.MULTILINE)


class RequestForm(NamedTuple):
    """One form in which a case can be recognised. Its lines and gold are `plain_words`."""

    suite: int
    case_id: str
    lines: Sequence[str]
    gold: str
    is_short: bool
    is_long: bool
    lacks_choices: bool = False
    """Questions such as "Which of these is true?" differ only in their choices."""


def case_text(case: Case) -> Json:
    """What a case would publish, in the form that `RequestIndex.search` takes."""
    said = [[message.get("content"), message.get("tool_calls")] for message in case.messages]
    said.append(list(_listed(case)))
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


def request_forms(suite: int, cases: Sequence[Case]) -> Iterator[tuple[str, RequestForm]]:
    """Each form under its key, the line by which it is looked up."""
    turns = [_turns(case, ("user",)) for case in cases]
    if len(set(turns)) == 1 < len(cases):
        # Every case asks the same, so what tells them apart stands in the other messages.
        turns = [_turns(case, ("system", "developer", "user", "assistant", "tool")) for case in cases]
    # Choices that every case has are a set of labels, and no part of one request.
    if len({tuple(case.choices) for case in cases}) > 1:
        turns = [(*texts, *_listed(case)) for texts, case in zip(turns, cases, strict=True)]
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
        yield key(lines), RequestForm(suite, case.id, whole, gold, _size(whole) < SHORT_BYTES, is_long)
        if core != whole and _size(core) >= SHORT_BYTES:
            yield key(core), RequestForm(suite, case.id, core, gold, False, own >= LONG_BYTES, bool(choices))
        elif choices and _size(lines) >= SHORT_BYTES:
            yield key(lines), RequestForm(suite, case.id, lines, gold, False, own >= LONG_BYTES, True)
        for field in values:
            if field_counts[field] == 1 and (size := _size(field)) >= SHORT_BYTES:
                yield key(field), RequestForm(suite, case.id, field, gold, False, size >= LONG_BYTES)


def _listed(case: Case) -> tuple[str, ...]:
    return tuple(f"A. {choice}" for choice in case.choices) if len(case.choices) <= _MOST_CHOICES else ()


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
        if lines and (choice := CHOICE_LINE.fullmatch(line)):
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
    return tuple(tuple(plain_lines(value)) for value in values if isinstance(value, str))


def set_off_parts(text: str) -> Iterator[str]:
    yield " ".join(plain_lines(text))
    for line in text.splitlines():
        for piece in {line, *_DIVIDER.split(line)}:
            yield plain_words(piece)
            # Labels stand at the start of a line, and a long line can hold thousands of colons.
            for opening in itertools.islice(_OPENING.finditer(piece), 3):
                yield plain_words(piece[opening.end() :])


def plain_lines(text: str) -> list[str]:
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
