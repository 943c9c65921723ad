"""The `text` scorer: normalised exact match and token F1, as in SQuAD (Rajpurkar et al., 2016)."""

import contextlib
import re
import string
import unicodedata
from collections import Counter
from dataclasses import replace

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.scoring.outputs import answer_text, gold_answer, unfinished
from benchlake.scoring.strict_json import NotJson, parse_json
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import Options, Output, Verdict
from benchlake.suites.case import Case

# Unlike SQuAD's script, this keeps a decimal point and a minus sign, so that 3.5 is not 35.
_PUNCTUATION = re.compile(
    rf"(?!(?<=\d)\.\d|(?<!\S)-\d)[{re.escape(string.punctuation)}¡¿«»\u2010-\u2027\u3001\u3002\u300c-\u300f]"
)
_ARTICLE = re.compile(r"\b(a|an|the)\b")
# Chinese and Japanese put no space between words, so each character is a token.
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")


def score(case: Case, output: Output, options: Options) -> Verdict:
    if failure := unfinished(output):
        return Verdict(0.0, failure, token_f1=0.0)
    reply, golds = tokens(answer_text(output)), [tokens(gold) for gold in _accepted(case.target)]
    if reply in golds:
        return Verdict(1.0, token_f1=1.0)
    return Verdict(0.0, "wrong_answer", token_f1=max(_f1(reply, gold) for gold in golds))


def tokens(text: str) -> list[str]:
    """Lower-case words without punctuation or articles, unless that leaves nothing, as of `A` or `+`."""
    lower = unicodedata.normalize("NFKC", text).casefold()
    bare = _PUNCTUATION.sub("", lower)
    return _TOKEN.findall(_ARTICLE.sub(" ", bare)) or bare.split() or lower.split()


def _f1(reply: list[str], gold: list[str]) -> float:
    return 2 * (Counter(reply) & Counter(gold)).total() / (len(reply) + len(gold))


def _accepted(target: Json) -> list[Json]:
    return target if isinstance(target, list) else [target]


def prepare(case: Case) -> Case:
    target = case.target
    if isinstance(target, str) and target.lstrip().startswith(("[", "{")):
        with contextlib.suppress(NotJson):  # A CSV can hold a list only as JSON text.
            target = parse_json(target)
    if isinstance(target, dict) and isinstance(target.get("text"), list):  # SQuAD's `answers`.
        target = target["text"]
    answers = list(dict.fromkeys(gold_answer(replace(case, target=one), "text") for one in _accepted(target)))
    if not answers:
        raise BenchlakeError(
            f"Case {case.id!r} lists no accepted answer, so nothing could pass. Give it one."
        )
    return replace(case, target=answers if len(answers) > 1 else answers[0])


TASK = Task(
    name="text",
    version="1",
    definition=(
        "A case is correct when generation finished and the reply, after any reasoning, equals an accepted "
        "answer apart from letter case, punctuation, spacing and the articles a, an and the. Token F1 is the "
        "word overlap with the closest accepted answer. Truncated replies score 0, and every case counts."
    ),
    score=score,
    prepare=prepare,
    instruction=lambda suite: "Reply with the answer alone, in as few words as you can.",
    gold_text=lambda case: str(_accepted(case.target)[0]),
)
