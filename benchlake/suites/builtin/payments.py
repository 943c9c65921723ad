"""`payments`: a payment request becomes JSON. Splits share neither a template nor a payee."""

from dataclasses import replace
from functools import partial

from benchlake.console import note
from benchlake.hashing import Json
from benchlake.suites.builtin.wording import (
    SPLITS,
    Chooser,
    family_cases,
    generated_facts,
    read_wording,
    seed_detail,
    split_seed,
)
from benchlake.suites.case import Case, Suite

CASES_PER_FAMILY = {"train": 8, "validation": 2, "held-out": 2}


def load(name: str, source: str, seed: str | None) -> list[Suite]:
    if not seed:
        note(
            f"{name}/held-out is sealed but not secret: anyone with benchlake can regenerate it. "
            "A built-in held-out split is secret only with a private --seed."
        )
    wording = read_wording("payments")
    return [_split(name, split, split_seed(split, seed), wording) for split in SPLITS]


def _split(name: str, split: str, seed: str | None, wording: Json) -> Suite:
    cases = []
    for number, template in enumerate(wording[split]["templates"], 1):
        family = f"{split}-{number:02}"
        make = partial(_case, wording, split, family, template)
        cases += family_cases(family, CASES_PER_FAMILY[split], seed, make)
    facts = generated_facts("payments", "json", split, **seed_detail(split, seed))
    return Suite(
        f"{name}/{split}", cases, replace(facts, disclosure="sealed") if split == "held-out" else facts
    )


def _case(wording: Json, split: str, family: str, template: str, case_id: str, chooser: Chooser) -> Case:
    pool = wording[split]
    is_business = chooser.below(4) == 0
    surname = chooser.pick(pool["surnames"])
    if is_business:
        payee = f"{surname} {chooser.pick(wording['trades'])}"
    else:
        payee = f"{chooser.pick(pool['given_names'])} {surname}"
    units, cents = 5 + chooser.below(chooser.pick([95, 995, 2995])), chooser.pick([0, 0, 25, 50, 75, 99])
    currency = chooser.pick(sorted(wording["currencies"]))
    figure = f"{units:,}" + (f".{cents:02}" if cents else "")
    memo = chooser.pick(wording["memos"]) if "{memo}" in template else None
    request = template.format(
        payee=payee, money=chooser.pick(wording["currencies"][currency]).format(figure), memo=memo
    )
    amount = float(f"{units}.{cents:02}") if cents else units
    return Case(
        id=case_id,
        messages=[{"role": "system", "content": wording["system"]}, {"role": "user", "content": request}],
        target={"payee": payee, "amount": amount, "currency": currency, "memo": memo},
        family=family,
        scenario="with memo" if memo else "without memo",
        tags={"currency": currency, "payee_kind": "business" if is_business else "person"},
    )
