"""Multi-turn verdicts, taken as the makers' checker gave them: it needs their simulated back ends."""

from collections.abc import Sequence
from dataclasses import replace

from benchlake.benchmarks.bfcl import FACTS
from benchlake.scoring.bfcl.categories import MULTI_TURN, MULTI_TURN_CASES
from benchlake.suites.case import Case, Suite


def multi_turn_suite(version: str) -> Suite:
    """The ids of all four categories, so that every model's verdicts share a suite and its denominators."""
    cases: Sequence[Case] = [
        Case(f"{category}_{number}", [], {"version": version}, scenario=category)
        for category in MULTI_TURN
        for number in range(MULTI_TURN_CASES)
    ]
    facts = replace(
        FACTS,
        scorer="imported",
        revision=version,
        max_new_tokens=None,
        benchmark=None,
        details={"version": version, "metric": "bfcl_multi_turn"},
    )
    return Suite(f"bfcl-{version}/multi-turn", cases, facts)
