"""The `exact` scorer: the output's text equals the gold's."""

import unicodedata
from dataclasses import replace

from benchlake.scoring.number import final_number, is_numeric
from benchlake.scoring.outputs import scalar_gold, unfinished, usable_text
from benchlake.scoring.short_text import tokens
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import Options, Output, Verdict
from benchlake.suites.case import Case

_CORRECT = Verdict(1.0)
_WRONG = Verdict(0.0, "wrong_answer")


def score(case: Case, output: Output, options: Options) -> Verdict:
    if failure := unfinished(output):
        return Verdict(0.0, failure)
    return _CORRECT if unicodedata.normalize("NFC", usable_text(output).strip()) == case.target else _WRONG


def looser_scorer(case: Case, text: str) -> str | None:
    if is_numeric(case.target):
        return "number" if final_number(text) == final_number(case.target) else None
    is_alike = len(text) < 2 * len(case.target) + 20 and tokens(text) == tokens(case.target)
    return "text" if is_alike else None


TASK = Task(
    name="exact",
    version="1",
    definition=(
        "A case is correct when generation finished and the output equals the gold text, apart from "
        "whitespace at either end and Unicode normalisation (NFC). Case and punctuation count. Empty and "
        "truncated outputs are wrong, and every case counts."
    ),
    score=score,
    prepare=lambda case: replace(case, target=scalar_gold(case, "exact")),
    looser_scorer=looser_scorer,
)
