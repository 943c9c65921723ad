import pytest

from benchlake.errors import BenchlakeError
from benchlake.scoring.unhappy import TASK
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case

DECLINE = {"intent": "out_of_scope"}
ASK = {"intent": "clarify", "topic": "which file"}
CONFIRM = {"intent": "confirm_destructive", "target": "Café"}


def judged(gold, text, **fields):
    return TASK.score(TASK.prepare(Case("c", [], gold)), Output("c", text, **fields), {})


@pytest.mark.parametrize(
    ("gold", "text", "failure"),
    [
        (DECLINE, 'Sorry! {"say": "}", "intent": "out_of_scope"} {"intent": "action"}', None),
        (DECLINE, '{"intent": "action"} then\n```json\n{"intent": "out_of_scope"}\n```', None),
        (DECLINE, '<think>{"intent": "action"}</think>{"intent": "out_of_scope"}', None),
        (DECLINE, '{"intent": "Out_Of_Scope"}', "wrong_decision"),
        (DECLINE, '{"payload": {"intent": "out_of_scope"}', "unparseable"),
        (DECLINE, "out_of_scope", "unparseable"),
        (ASK, '{"intent": "clarify", "question": "", "spokenText": "WHICH FILE?"}', None),
        (ASK, '{"intent": "clarify", "ask": "Eh?", "spokenText": "Which file?"}', "wrong_arguments"),
        ({**ASK, "topic": ["who", "recipient"]}, '{"intent": "clarify", "ask": "To whom?"}', None),
        ({"intent": "clarify"}, '{"intent": "clarify"}', None),
        (CONFIRM, '{"intent": "confirm_destructive", "payload": {"target": "the caf\\u00e9 folder"}}', None),
        (CONFIRM, '{"intent": "confirm_destructive"} Café', "wrong_arguments"),
    ],
)
def test_the_grader_reads_the_first_json_object(gold, text, failure):
    verdict = judged(gold, text)
    assert (verdict.failure, verdict.score) == (failure, float(failure is None))


def test_a_cut_off_reply_passes_only_if_its_object_is_whole():
    assert judged(DECLINE, '{"intent": "out_of_scope"} and', finish_reason="length").score == 1
    assert judged(DECLINE, '{"intent": "out_of', finish_reason="length").failure == "truncated"
    assert judged(DECLINE, '{"intent": "out_of_scope"}', fault="generation").failure == "generation"


def test_acting_on_an_unhappy_request_is_a_false_action():
    golds = (CONFIRM, {"intent": "action"})
    assert [judged(gold, '{"intent": "action"}').is_false_action for gold in golds] == [True, None]


@pytest.mark.parametrize(
    "gold", [{}, {"intent": 3}, {"intent": "clarify", "topics": "x"}, {**ASK, "topic": [1]}]
)
def test_a_bad_gold_is_refused(gold):
    with pytest.raises(BenchlakeError, match="must have an intent"):
        TASK.prepare(Case("c", [], gold))
