"""Families of requests that are equal, or nearly so, once their particulars are masked."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil

from benchlake.hashing import sha256_text

NEARLY_EQUAL = Fraction(4, 5)
"""The share of their distinct words that two masked requests must have in common (Jaccard)."""

_MASK = " _ "
_DATE_WORDS = (
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight noon midnight"
)
_PARTICULARS = re.compile(
    r"[\w.+-]{1,64}@[\w.-]+|https?://\S+"
    r"|\b\d+\w? (?:\w+ ){1,3}(?:street|st|avenue|ave|road|rd|boulevard|blvd|lane|drive|way|square)\b"
    r"|\b\w*\d\w*(?: ?[ap]\.?m\b)?"
    rf"|\b(?:{_DATE_WORDS.replace(' ', '|')})\b"
)


def mask_request(request: str, gold_values: Iterable[str]) -> str:
    """The request's words, with one mark for each run of gold values, dates, numbers and addresses."""
    text = _folded(request)
    for value in sorted({_folded(value).strip() for value in gold_values} - {""}, key=lambda v: (-len(v), v)):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", _MASK, text)
    words = " ".join(re.findall(r"\w+", _PARTICULARS.sub(_MASK, text)))
    return re.sub(r"\b_(?: _\b)+", "_", words)


def group_requests(masked: Sequence[str]) -> list[str]:
    """A family for each masked request. It is named after its content, so row order does not matter."""
    texts = sorted(set(masked))
    words = [frozenset(text.split()) for text in texts]
    frequency = Counter(word for text in words for word in text)
    parents = list(range(len(texts)))
    holders: dict[str, list[int]] = defaultdict(list)
    for index, own in enumerate(words):
        # Two sets this alike must share one of their rarest words, so only those are indexed
        # (prefix filtering: Chaudhuri, Ganti and Kaushik, 2006).
        rarest = sorted(own, key=lambda word: (frequency[word], word))
        rarest = rarest[: len(own) - ceil(len(own) * NEARLY_EQUAL) + 1]
        for other in {other for word in rarest for other in holders[word]}:
            shared = len(own & words[other])
            either = len(own) + len(words[other]) - shared
            if shared * NEARLY_EQUAL.denominator >= either * NEARLY_EQUAL.numerator:
                first, second = sorted((_root(parents, index), _root(parents, other)))
                parents[second] = first
        for word in rarest:
            holders[word].append(index)
    families = {text: sha256_text(texts[_root(parents, index)])[:12] for index, text in enumerate(texts)}
    return [families[text] for text in masked]


def _root(parents: list[int], index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
