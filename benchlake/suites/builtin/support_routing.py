"""`support-routing`: a customer's message goes to one of five teams. Splits share no template."""

from dataclasses import replace
from functools import partial

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.suites.builtin.wording import (
    SPLITS,
    Chooser,
    family_cases,
    generated_facts,
    read_wording,
    seed_detail,
)
from benchlake.suites.case import Case, Suite

CASES_PER_FAMILY = {"train": 4, "validation": 2, "held-out": 2}
MAX_NEW_TOKENS = 8


def load(name: str, source: str, seed: str | None) -> list[Suite]:
    if seed:
        raise BenchlakeError("support-routing is a fixed list, so no seed can change it. Leave out --seed.")
    wording = read_wording("support_routing")
    return [_split(name, split, wording) for split in SPLITS]


def _split(name: str, split: str, wording: Json) -> Suite:
    cases = []
    for team, templates in wording[split].items():
        for number, template in enumerate(templates, 1):
            family = f"{split}-{team}-{number:02}"
            make = partial(_case, wording["system"], family, template, team)
            cases += family_cases(family, CASES_PER_FAMILY[split], None, make)
    facts = replace(
        generated_facts("support-routing", "label", split, **seed_detail(split, None)),
        disclosure="sealed" if split == "held-out" else "open",
        max_new_tokens=MAX_NEW_TOKENS,
    )
    return Suite(f"{name}/{split}", cases, facts)


def _case(system: str, family: str, template: str, team: str, case_id: str, chooser: Chooser) -> Case:
    messages = [{"role": "system", "content": system}, {"role": "user", "content": chooser.reword(template)}]
    return Case(case_id, messages, team, family=family)
