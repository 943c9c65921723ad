"""Which of a suite's cases a run declares."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchlake.errors import BenchlakeError, suggest
from benchlake.hashing import sha256_json
from benchlake.suites.case import Case, Suite

SAMPLE_PREFIX = "sample of "
"""A stored run is a sample when its selection starts with this, so it is part of the lake's format."""


@dataclass(frozen=True, slots=True)
class Selection:
    scenarios: Sequence[str] = ()
    limit: int | None = None
    """A sample of this size, with each scenario in proportion and, where there is room, none left out."""
    per_scenario: int | None = None
    """A sample of at most this many cases from each scenario."""
    case_ids: Sequence[str] | None = None
    """Exactly these cases, as another run had them; `words` then says how they were chosen."""
    words: str | None = None

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise BenchlakeError(f"--limit must be at least 1, not {self.limit}.")


class Selected(NamedTuple):
    cases: Sequence[Case]
    words: str | None
    """None where it is the whole suite."""


def select_cases(suite: Suite, selection: Selection, seed: int) -> Selected:
    if selection.case_ids is not None:
        wanted = set(selection.case_ids)
        return Selected([case for case in suite.cases if case.id in wanted], selection.words)
    strata = _strata(suite, selection.scenarios)
    sizes = {scenario: len(cases) for scenario, cases in strata.items()}
    quotas = {scenario: min(size, selection.per_scenario or size) for scenario, size in sizes.items()}
    if selection.limit is not None and selection.limit < sum(quotas.values()):
        quotas = _apportion(quotas, selection.limit, seed)
    chosen = [
        case
        for scenario, cases in strata.items()
        for case in sorted(cases, key=lambda case: sha256_json([seed, case.id]))[: quotas[scenario]]
    ]
    if len(chosen) == len(suite.cases):
        return Selected(suite.cases, None)
    words = f"{len(chosen):,} of {len(suite.cases):,} cases"
    if quotas != sizes:
        words = f"{SAMPLE_PREFIX}{words}, seed {seed}"
    if selection.scenarios:
        can_name = len(strata) <= 3 and suite.facts.publishes_slice("scenario")
        words += f", only {' and '.join(strata)}" if can_name else f", in {len(strata)} chosen scenarios"
    return Selected(sorted(chosen, key=lambda case: case.id), words)


def _strata(suite: Suite, scenarios: Sequence[str]) -> dict[str, list[Case]]:
    strata = defaultdict(list)
    for case in suite.cases:
        strata[case.scenario or ""].append(case)
    for scenario in scenarios:
        if scenario not in strata:
            known = [] if suite.facts.disclosure == "sealed" else filter(None, strata)
            raise BenchlakeError(f"{suite.name} has no scenario {scenario!r}.{suggest(scenario, known)}")
    return {scenario: strata[scenario] for scenario in sorted(set(scenarios) or strata)}


def _apportion(sizes: Mapping[str, int], limit: int, seed: int) -> dict[str, int]:
    """Hand out one place at a time to the scenario that is furthest below its share."""
    total = sum(sizes.values())
    least = 1 if limit >= len(sizes) else 0
    order = sorted(sizes, key=lambda scenario: sha256_json([seed, scenario]))
    quotas = {scenario: max(least, sizes[scenario] * limit // total) for scenario in order}

    def shortfall(scenario: str) -> int:
        return sizes[scenario] * limit - quotas[scenario] * total

    while sum(quotas.values()) > limit:
        quotas[min((scenario for scenario in order if quotas[scenario] > least), key=shortfall)] -= 1
    for scenario in sorted(order, key=shortfall, reverse=True)[: limit - sum(quotas.values())]:
        quotas[scenario] += 1
    return quotas
