"""Which slices of a suite can be public while its prompts and gold are not."""

from collections import Counter
from collections.abc import Mapping

from benchlake.console import note, warn
from benchlake.errors import first_few
from benchlake.suites.case import Case, Suite
from benchlake.suites.requests import SHORT_BYTES, case_text, plain_words, strings_in

SCENARIO = "scenario"


def slices_of(case: Case) -> Mapping[str, str]:
    return case.tags if case.scenario is None else {**case.tags, SCENARIO: case.scenario}


def public_slices(given: Suite, prepared: Suite) -> list[str]:
    """The tags that were chosen, and the scenario if it came with the cases and not from their task."""
    facts = given.facts
    if facts.disclosure != "outputs":
        return []
    present = {name for case in prepared.cases for name in slices_of(case)}
    chosen = set(facts.slices or ())
    if all(
        case.scenario == stored.scenario for case, stored in zip(given.cases, prepared.cases, strict=True)
    ):
        chosen.add(SCENARIO)
    chosen &= present
    if showing := chosen and sorted(chosen & slices_showing_gold(prepared)):
        warn(f"{given.name}: {first_few(showing)} would show the prompts or the gold, and stays private.")
    if others := sorted(present - chosen):
        note(f"{given.name}: {first_few(others)} stays private. `suite add --slice NAME` publishes a slice.")
    return sorted(chosen.difference(showing))


def slices_showing_gold(suite: Suite) -> set[str]:
    """The slices that nearly always repeat the gold, a value within it, or a passage of the prompt."""
    present: Counter[str] = Counter()
    showing: Counter[str] = Counter()
    for case in suite.cases:
        said, gold, *_ = case_text(case)
        golds, prompt = _words(gold), " ".join(_words(said))
        for name, value in slices_of(case).items():
            parts = _words(value)
            present[name] += 1
            passages = (part for part in parts if len(part) >= SHORT_BYTES)
            showing[name] += not parts.isdisjoint(golds) or any(
                part in prompt or any(part in each or f" {each} " in f" {part} " for each in golds)
                for part in passages
            )
    if suite.facts.benchmark:
        # A benchmark's scenarios are its published categories.
        showing[SCENARIO] = 0
    return {name for name in present if showing[name] > 0.9 * present[name]}


def _words(value: object) -> set[str]:
    return set(map(plain_words, strings_in(value))) - {""}
