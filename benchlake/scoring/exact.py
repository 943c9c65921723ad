"""The `exact` scorer: the output's text equals the gold's."""

import unicodedata
from dataclasses import replace

from benchlake.errors import BenchlakeError
from benchlake.hashing import compact_json
from benchlake.scoring.outputs import unfinished, usable_text
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import Options, Output, Verdict
from benchlake.suites.case import Case

_CORRECT = Verdict(1.0)
_WRONG = Verdict(0.0, "wrong_answer")


def score(case: Case, output: Output, options: Options) -> Verdict:
    if failure := unfinished(output):
        return Verdict(0.0, failure)
    return _CORRECT if _comparable(usable_text(output)) == case.target else _WRONG


def prepare(case: Case) -> Case:
    if isinstance(case.target, dict | list):
        raise BenchlakeError(
            f"The target of case {case.id!r} is a JSON object or list, and the exact scorer compares text. "
            "Write the target as text, or use --scorer json for objects."
        )
    text = _comparable(case.target if isinstance(case.target, str) else compact_json(case.target))
    if case.target is None or not text:
        raise BenchlakeError(
            f"The target of case {case.id!r} is empty, so a model that says nothing would pass. Give it one."
        )
    return replace(case, target=text)


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


TASK = Task(
    name="exact",
    version="1",
    definition=(
        "A case is correct when generation finished and the output equals the gold text, apart from "
        "whitespace at either end and Unicode normalisation (NFC). Case and punctuation count. Empty and "
        "truncated outputs are wrong, and every case counts."
    ),
    score=score,
    prepare=prepare,
)
