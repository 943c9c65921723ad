"""Cutting cases into splits, and finding what leaks between them."""

import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from benchlake.errors import BenchlakeError, first_few
from benchlake.hashing import canonical_json, sha256_json, sha256_text
from benchlake.suites.case import Case, Suite, SuiteFacts

_SPLIT_NAME = re.compile(r"\w[\w.-]*")
_WORD = re.compile(r"[^\s.,;:!?\"]+")


def split_suites(
    name: str,
    cases: Sequence[Case],
    facts: SuiteFacts,
    fractions: Mapping[str, float] | None = None,
    seed: str | None = None,
) -> list[Suite]:
    """Make a suite of each split: cut by family where there are `fractions`, else as the cases say."""
    if fractions:
        splits = _cut(cases, fractions, seed or "")
    elif any(case.split for case in cases):
        splits = _as_declared(cases)
    else:
        return [Suite(name, cases, facts)]
    if bad := [split for split in splits if not _SPLIT_NAME.fullmatch(split)]:
        raise BenchlakeError(f"A split's name takes letters, digits, '.', '_' and '-', not {first_few(bad)}.")
    return [
        Suite(f"{name}/{split}", members, replace(facts, split=split)) for split, members in splits.items()
    ]


def find_leakage(suites: Sequence[Suite]) -> list[str]:
    """Say, for each pair of suites, how many cases share a family or a request."""
    if len(suites) < 2:
        return []
    findings = []
    keys: dict[str, Callable[[Case], str | None]] = {
        "a family with": lambda case: case.family,
        "a request (apart from case, spacing and punctuation) with": _request,
    }
    for shared, key in keys.items():
        keyed = [(suite, [key(case) for case in suite.cases]) for suite in sorted(suites, key=_train_first)]
        for (first, first_keys), (second, second_keys) in itertools.combinations(keyed, 2):
            seen = set(first_keys) - {None}
            ids = [case.id for case, value in zip(second.cases, second_keys, strict=True) if value in seen]
            if ids:
                is_sealed = "sealed" in (first.facts.disclosure, second.facts.disclosure)
                findings.append(
                    f"Leakage: {len(ids):,} of {len(second.cases):,} cases in {second.name} "
                    f"{'shares' if len(ids) == 1 else 'share'} {shared} {first.name}"
                    + ("." if is_sealed else f": {first_few(ids, 3)}.")
                )
    return findings


def _train_first(suite: Suite) -> bool:
    return suite.facts.split != "train"


def _as_declared(cases: Sequence[Case]) -> dict[str, list[Case]]:
    if without := [case.id for case in cases if not case.split]:
        raise BenchlakeError(
            f"{len(without):,} of {len(cases):,} cases have no split: {first_few(without)}. "
            "Give every case a split, or none."
        )
    splits = defaultdict(list)
    for case in cases:
        splits[case.split or ""].append(case)
    return splits


def _cut(cases: Sequence[Case], fractions: Mapping[str, float], seed: str) -> dict[str, list[Case]]:
    """Place each family by its hash alone, so that adding cases later moves no family to another split."""
    if not all(0 < share <= 1 for share in fractions.values()) or not math.isclose(
        sum(fractions.values()), 1
    ):
        given = ", ".join(f"{split}={share:g}" for split, share in fractions.items())
        raise BenchlakeError(f"The splits' fractions must be above 0 and add up to 1, and these are {given}.")
    if any(case.split for case in cases):
        raise BenchlakeError("These cases already name their splits. Drop the fractions, or the split field.")
    if without := [case.id for case in cases if case.family is None]:
        raise BenchlakeError(
            f"Splits go by family, never by row, and {len(without):,} of {len(cases):,} cases have none: "
            f"{first_few(without)}. Give cases that share a template or a source the same family."
        )
    names = sorted(fractions)
    edges = list(itertools.accumulate(fractions[split] for split in names))
    families = {case.family for case in cases}
    places = {family: int(sha256_json([seed, family])[:13], 16) / 16**13 for family in families}
    splits: dict[str, list[Case]] = {split: [] for split in fractions}
    for case in cases:
        splits[names[sum(places[case.family] >= edge for edge in edges[:-1])]].append(case)
    if empty := [split for split, members in splits.items() if not members]:
        raise BenchlakeError(
            f"None of the {len(families):,} families fell in {first_few(empty)}. "
            "Use more families, a larger fraction or another seed."
        )
    return splits


def _request(case: Case) -> str:
    contents = [message.get("content") for message in case.messages if message.get("role") == "user"]
    text = " ".join(content if isinstance(content, str) else canonical_json(content) for content in contents)
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return sha256_text(" ".join(words) or canonical_json(case.messages))
