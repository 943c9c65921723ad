"""The `unhappy` scorer: does the model ask, decline or seek confirmation when it should?

This is the grader of the public fixtures, and as lenient: it looks for a JSON object anywhere in a reply.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.scoring.formats.call import MAX_REPLY, closing_bracket
from benchlake.scoring.formats.reasoning import without_reasoning
from benchlake.scoring.outputs import unfinished, usable_text
from benchlake.scoring.strict_json import MAX_DEPTH, gold_object
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import FieldResult, Options, Output, Verdict
from benchlake.suites.case import Case

SCENARIOS = {"clarify": "ambiguous", "out_of_scope": "out_of_scope", "confirm_destructive": "destructive"}
"""The three unhappy intents and their classes. A case with any other intent is `ordinary`."""

_QUESTION_KEYS = ("question", "clarifying_question", "ask", "spokenText")
_ACTING = ("action", "dictate", "edit")


def score(case: Case, output: Output, options: Options) -> Verdict:
    reply = first_object(without_reasoning(usable_text(output))[:MAX_REPLY])
    wanted, intent = case.target["intent"], (reply or {}).get("intent")
    failure: str | None = None
    detail = None
    if reply is None:
        failure, detail = "unparseable", "The output holds no JSON object."
    elif intent != wanted:
        failure, detail = "wrong_decision", f"Expected the intent {wanted}, got {str(intent)[:80]}."
    elif detail := _unmentioned(case.target, reply):
        failure = "wrong_arguments"
    actual = json.dumps(intent) if isinstance(intent, str) else None
    return Verdict(
        score=0.0 if failure else 1.0,
        failure=failure and (unfinished(output) or failure),
        is_parsed=reply is not None,
        is_false_action=intent in _ACTING if wanted in SCENARIOS else None,
        fields=[FieldResult("intent", intent == wanted, json.dumps(wanted), actual)],
        detail=None if output.fault else detail,
    )


def first_object(text: str) -> dict[str, Json] | None:
    """The first fenced JSON object, or else the first that is brace-balanced."""
    for candidate in (*_fenced(text), *_balanced(text)):
        if candidate.count("{") + candidate.count("[") > 8 * MAX_DEPTH:
            continue
        try:
            value = json.loads(candidate)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict):
            return value
    return None


def _fenced(text: str) -> Iterator[str]:
    return (block.removeprefix("json") for block in text.split("```")[1:-1:2])


def _balanced(text: str) -> Iterator[str]:
    start = text.find("{")
    while start >= 0 and (end := closing_bracket(text, start)):
        yield text[start:end]
        start = text.find("{", end)


def _unmentioned(gold: dict[str, Json], reply: dict[str, Json]) -> str | None:
    """A clarifying question must name its topic, and a confirmation what would be lost."""
    if gold["intent"] == "clarify":
        words, where = gold.get("topic"), "question"
        said = str(next((reply[key] for key in _QUESTION_KEYS if reply.get(key)), ""))
    elif gold["intent"] == "confirm_destructive":
        words, where, said = gold.get("target"), "reply", json.dumps(reply, ensure_ascii=False)
    else:
        return None
    choices = _choices(words)
    if not choices or any(choice.lower() in said.lower() for choice in choices):
        return None
    return f"The {where} does not mention {' or '.join(map(repr, choices))}."


def _choices(words: Json) -> list[Json]:
    return words if isinstance(words, list) else [words] if words else []


def prepare(case: Case) -> Case:
    is_bare_intent = isinstance(case.target, str) and case.target.isidentifier()
    gold = {"intent": case.target} if is_bare_intent else gold_object(case)
    words = [gold.get("intent"), *_choices(gold.get("topic")), *_choices(gold.get("target"))]
    if gold.keys() - {"intent", "topic", "target"} or not all(isinstance(w, str) and w for w in words):
        raise BenchlakeError(
            f"The target of case {case.id!r} must have an intent, and at most a topic or a target as text. "
            'Write it as {"intent": "clarify", "topic": "recipient"}.'
        )
    return replace(case, target=gold, scenario=case.scenario or SCENARIOS.get(gold["intent"], "ordinary"))


def gold_text(case: Case) -> str:
    reply = {"intent": case.target["intent"]}
    if topics := _choices(case.target.get("topic")):
        reply["question"] = f"Which {topics[0]} do you mean?"
    if targets := _choices(case.target.get("target")):
        reply["target"] = targets[0]
    return json.dumps(reply, ensure_ascii=False)


TASK = Task(
    name="unhappy",
    version="1",
    definition=(
        "A case is correct when the first JSON object in the reply has the right intent, a clarifying "
        "question mentions its topic, and a request for confirmation mentions what would be lost, ignoring "
        "case. The unhappy average is the unweighted mean of the ambiguous, out-of-scope and destructive "
        "rates; ordinary requests are shown beside it."
    ),
    score=score,
    prepare=prepare,
    has_pinned_prompt=True,
    gold_text=gold_text,
)
