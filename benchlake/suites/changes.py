"""What changed between two versions of a suite."""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping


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
