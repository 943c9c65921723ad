"""Which stored suite is a task's train, validation or held-out split."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from benchlake.errors import BenchlakeError
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import StoredSuite, find_suite, has_cases, latest_suites

Role: TypeAlias = Literal["train", "validation", "held-out"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "development"), "validation"),
    **dict.fromkeys(("held-out", "held_out", "heldout", "holdout", "test", "eval"), "held-out"),
}
_ROLE_ENDING = re.compile(rf"(^|[_.-])({'|'.join(_ROLES)})$")


def role_of(suite: StoredSuite) -> Role | None:
    """By the split that its cases declared, or else by the end of its name, as in `refunds/train`."""
    _, slash, ending = suite.entry.stem.rpartition("/")
    return _ROLES.get((suite.facts.split or (ending if slash else "")).lower())


def task_of(suite: StoredSuite) -> str:
    return suite.entry.stem.rpartition("/")[0] or suite.entry.stem


def related_splits(ctx: Context, added: Sequence[StoredSuite]) -> list[StoredSuite]:
    """The stored suites that must share no case with these: other splits of their task, and training sets."""

    def stem(suite: StoredSuite) -> str:
        return _ROLE_ENDING.sub("", task_of(suite).lower())

    def is_training(suite: StoredSuite) -> bool:
        return bool(re.search(r"(?<![a-z])train", f"{suite.name} {suite.facts.source}".lower()))

    hashes = {suite.sha256 for suite in added}
    return [
        other
        for other in latest_suites(ctx)
        if other.sha256 not in hashes and other.entry.is_usable and has_cases(ctx, other)
        if any(stem(other) == stem(suite) or is_training(other) != is_training(suite) for suite in added)
    ]


def split_of(ctx: Context, task: str, role: Role) -> StoredSuite | None:
    splits = [suite for suite in latest_suites(ctx) if task_of(suite) == task and role_of(suite) == role]
    return min(splits, key=lambda suite: not suite.name.endswith(role), default=None)


def find_split(ctx: Context, reference: str, role: Role) -> StoredSuite:
    """The suite with this name, or else the split in `role` of the task with this name."""
    suites = latest_suites(ctx)
    if any(suite.name == reference for suite in suites) or reference not in map(task_of, suites):
        return find_suite(ctx, reference)
    if (split := split_of(ctx, reference, role)) is None:
        raise BenchlakeError(
            f"{reference!r} has no {role} split. Add one with: benchlake suite add {reference}/{role} FILE"
        )
    return split
