import json

import pytest

from benchlake.errors import BenchlakeError
from benchlake.scoring.tool_calls import TASK
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case

SCHEMA = {"type": "object", "properties": {"minutes": {"type": "integer"}}, "required": ["minutes"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in ("timer", "snooze")
]
TIMER = {"name": "timer", "arguments": {"minutes": 5}}
IR_CALLS = [{"tool": "timer", "args": {"minutes": 5}}, {"tool": "snooze", "args": {"minutes": 9}}]


def prepared(target):
    return TASK.prepare(Case("c", [], target, TOOLS))


def judged(target, text, **fields):
    return TASK.score(prepared(target), Output("c", text, **fields), {"call_format": "python"})


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ("[timer(minutes=5)]", None),
        ("[timer(minutes=5", "unparseable"),
        ("[timer(minutes=5.0)]", "schema"),
        ("[timer(minutes='5')]", "schema"),
        ("[timer(minutes=5, loud=True)]", "schema"),
        ("[Timer(minutes=5)]", "schema"),
        ("I would rather not.", "wrong_decision"),
        ("[snooze(minutes=5)]", "wrong_calls"),
        ("[timer(minutes=5), timer(minutes=5)]", "wrong_calls"),
        ("[timer(minutes=6)]", "wrong_arguments"),
    ],
)
def test_a_reply_has_the_first_failure_that_applies(text, failure):
    verdict = judged([TIMER], text)
    assert (verdict.failure, verdict.score) == (failure, float(failure is None))


def test_a_truncated_reply_is_wrong_even_when_its_call_is_right():
    assert judged([TIMER], "[timer(minutes=5)]", finish_reason="length").failure == "truncated"


def test_order_matters_unless_the_gold_says_parallel():
    swapped = "[snooze(minutes=9), timer(minutes=5)]"
    assert judged(IR_CALLS, swapped).failure == "wrong_calls"
    assert judged({"decision": "CALL", "mode": "PARALLEL", "calls": IR_CALLS}, swapped).score == 1


@pytest.mark.parametrize(
    "gold", [[], None, "[]", {"decision": "CONFIRM", "mode": "SERIAL", "calls": IR_CALLS}]
)
def test_where_no_call_is_right_only_a_finished_reply_in_words_passes(gold):
    assert (judged(gold, "Shall I?").score, judged(gold, "Shall I?").is_false_action) == (1, False)
    assert judged(gold, "[timer(minutes=5)]").is_false_action
    assert judged(gold, "[timer(minutes=").failure == "unparseable"
    assert judged(gold, None, fault="infrastructure").failure == "infrastructure"


def test_argument_counts_tell_a_right_key_from_a_right_value():
    assert judged([TIMER], "[timer(minutes=6)]").arguments == (1, 0, 0, 0, 1, 1)


@pytest.mark.parametrize(
    "target",
    [
        TIMER,
        json.dumps([TIMER]),
        IR_CALLS[:1],
        {"tool_calls": [{"id": "1", "function": {"name": "timer", "arguments": '{"minutes": 5}'}}]},
    ],
)
def test_a_gold_may_be_written_in_any_common_shape(target):
    case = prepared(target)
    assert (case.target, case.scenario) == (
        {"decision": "CALL", "mode": "SINGLE", "calls": IR_CALLS[:1]},
        "timer",
    )
    assert TASK.prepare(case) == case


@pytest.mark.parametrize(
    "target", ["set a timer", [7], [{"name": "timer", "minutes": 5}], [{"name": "timer"}]]
)
def test_a_gold_that_is_no_valid_call_is_refused(target):
    with pytest.raises(BenchlakeError, match="target of case 'c'"):
        prepared(target)


def test_the_format_is_detected_and_recorded_with_its_version():
    outputs = [Output("c", f"<tool_call>{json.dumps(TIMER)}</tool_call>")]
    assert TASK.detect_options(outputs, {}) == {"call_format": "hermes", "call_format_version": "1"}


def test_a_format_that_was_set_is_kept_with_a_warning_where_another_reads_far_more(capsys):
    assert (
        TASK.detect_options([Output("c", "[timer(minutes=5)]")], {"call_format": "json"})["call_format"]
        == "json"
    )
    assert "--call-format python" in capsys.readouterr().err


def test_an_unknown_format_is_refused_with_a_suggestion():
    with pytest.raises(BenchlakeError, match="Did you mean 'hermes'"):
        TASK.detect_options([], {"call_format": "herms"})


@pytest.mark.parametrize("text", [None, "", " \n", "<think>Perhaps", "<think>No call.</think>"])
def test_an_empty_reply_is_wrong_even_where_no_call_is_right(text):
    assert judged([], text).failure == "unparseable"
