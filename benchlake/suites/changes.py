"""What changed between two versions of a suite."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple, TypeAlias

from benchlake.hashing import canonical_json
from benchlake.suites.case import Case

Kind: TypeAlias = Literal["added", "removed", "reworded", "gold changed", "id or tags changed"]

_MADE_ID = re.compile(r"[0-9a-f]{12}(-\d+)?")
"""The id of a case whose file has no id column: a hash of its content."""
_LEAST_LIKENESS = 0.8
_MOST_TEXTS_COMPARED = 20_000


class Change(NamedTuple):
    kind: Kind
    before: Case | None
    after: Case | None


def find_changes(old: Sequence[Case], new: Sequence[Case]) -> list[Change]:
    """A case whose request and gold both changed counts as reworded."""
    pairs, request = pair_cases(old, new), _request_of(old, new)
    by_id, paired = {case.id: case for case in new}, set(pairs.values())
    changes = [Change("added", None, case) for case in new if case.id not in paired]
    for before in old:
        after = by_id[pairs[before.id]] if before.id in pairs else None
        if after is None:
            changes.append(Change("removed", before, None))
        elif request(before) != request(after):
            changes.append(Change("reworded", before, after))
        elif canonical_json(before.target) != canonical_json(after.target):
            changes.append(Change("gold changed", before, after))
        elif _labelling(before) != _labelling(after):
            changes.append(Change("id or tags changed", before, after))
    return sorted(changes, key=lambda change: change.kind)


def count_changes(changes: Iterable[Change]) -> dict[str, int]:
    return dict(Counter(change.kind for change in changes))


def in_words(counts: Mapping[str, int]) -> str:
    """As in `20 added, 5 gold changed`."""
    return ", ".join(f"{n:,} {kind}" for kind, n in sorted(counts.items())) or "other labels or choices"


def pair_cases(old: Sequence[Case], new: Sequence[Case]) -> dict[str, str]:
    """The new id of each old case that is still there.

    Content decides before ids do, since ids that are row numbers shift when a row is inserted.
    """
    request = _request_of(old, new)
    keys: list[Callable[[Case], Hashable]] = [
        lambda case: (request(case), canonical_json(case.target)),
        request,
        lambda case: case.id,
    ]
    pairs: dict[str, str] = {}
    for key in keys:
        pairs |= pair_ids({case.id: key(case) for case in old}, {case.id: key(case) for case in new})
        taken = set(pairs.values())
        old, new = [case for case in old if case.id not in pairs], [c for c in new if c.id not in taken]
    return pairs | dict(_alike(old, new))


def pair_ids(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> dict[str, str]:
    """Pair ids one to one where their values are equal, each with itself where it can be."""
    pairs = {old_id: old_id for old_id, value in old.items() if old_id in new and new[old_id] == value}
    free: dict[Hashable, deque[str]] = defaultdict(deque)
    for new_id, value in new.items():
        if new_id not in pairs:
            free[value].append(new_id)
    for old_id, value in old.items():
        if old_id not in pairs and free.get(value):
            pairs[old_id] = free[value].popleft()
    return pairs


def _request_of(old: Sequence[Case], new: Sequence[Case]) -> Callable[[Case], str]:
    """Choices that all cases share are the suite's labels, and a new label rewords no case."""
    are_labels = all(len({tuple(case.choices) for case in cases}) == 1 for cases in (old, new))
    return lambda case: canonical_json([case.messages, case.tools, () if are_labels else case.choices])


def _labelling(case: Case) -> tuple[object, ...]:
    return None if _MADE_ID.fullmatch(case.id) else case.id, case.family, case.scenario, case.tags


def _alike(old: Sequence[Case], new: Sequence[Case]) -> Iterator[tuple[str, str]]:
    """Without ids, a reworded case is known by the same gold and nearly the same text."""
    old, new = ([case for case in cases if _MADE_ID.fullmatch(case.id)] for cases in (old, new))
    waiting: dict[str, dict[str, str]] = defaultdict(dict)
    for case in new:
        waiting[str(case.target).casefold()][case.id] = _text(case)
    if sum(len(waiting[str(case.target).casefold()]) for case in old) > _MOST_TEXTS_COMPARED:
        return
    for case in old:
        texts = waiting[str(case.target).casefold()]
        likeness = {new_id: _likeness(_text(case), text) for new_id, text in texts.items()}
        if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= _LEAST_LIKENESS:
            del texts[best]
            yield case.id, best


def _likeness(first: str, second: str) -> float:
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _LEAST_LIKENESS else 0


def _text(case: Case) -> str:
    """The end of the last message, since comparing texts takes time that grows with the square of this."""
    return str(case.messages[-1].get("content"))[-300:] if case.messages else ""
