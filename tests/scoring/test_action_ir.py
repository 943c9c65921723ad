import json

import pytest

from benchlake.errors import BenchlakeError
from benchlake.scoring.action_ir import TASK
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case


def tool(name, schema):
    return {"type": "function", "function": {"name": name, "parameters": schema}}


TOOLS = [
    tool("light", None),
    tool("map", {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}),
    tool(
        "timer",
        {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "properties": {"minutes": {"$ref": "#/definitions/whole"}, "volume": {"type": "number"}},
            "definitions": {"whole": {"type": "integer"}},
        },
    ),
    tool("log", {"type": "object", "additionalProperties": True}),
    tool("mixed", {"allOf": [{"properties": {"a": {"type": "string"}}}]}),
]
ABSTAIN = {"decision": "ABSTAIN"}


def call(name, **args):
    return {"tool": name, "args": args}


def act(*calls, mode="SINGLE", decision="CALL"):
    return {"decision": decision, "mode": mode, "calls": list(calls)}


def clarify(*names):
    return {"decision": "CLARIFY", "missing": list(names)}


def prepared(gold, tools=TOOLS, **fields):
    return TASK.prepare(Case("c", [], gold, tools, **fields))


def judge(gold, answer, **output):
    text = answer if isinstance(answer, str | None) else json.dumps(answer)
    return TASK.score(prepared(gold), Output("c", text, **output), {})


PARK, ZOO, LIGHT = call("map", query="Park"), call("map", query="Zoo"), call("light")


@pytest.mark.parametrize(
    ("gold", "answer", "failure"),
    [
        (act(PARK), act(PARK), None),
        (act(PARK), dict(reversed(act(PARK).items())), None),
        (ABSTAIN, ABSTAIN, None),
        (clarify("a", "b"), clarify("a", "b"), None),
        (act(PARK, LIGHT, mode="PARALLEL"), act(LIGHT, PARK, mode="PARALLEL"), None),
        (act(call("timer", volume=1)), act(call("timer", volume=1.0)), None),
        (act(call("log", any=1)), act(call("log", any=1)), None),
        (act(call("map", query="Café")), act(call("map", query="Cafe\u0301")), None),
        (act(PARK), f"```json\n{json.dumps(act(PARK))}\n```", "unparseable"),
        (act(PARK), "", "unparseable"),
        (act(PARK), {}, "schema"),
        (act(PARK), {"decision": ["CALL"]}, "schema"),
        (act(PARK), act(PARK, decision="call"), "schema"),
        (act(PARK), act(PARK, mode=[]), "schema"),
        (act(PARK), act(PARK) | {"why": "asked"}, "schema"),
        (act(PARK), act(PARK | {"id": 1}), "schema"),
        (act(PARK), act({"tool": {}, "args": []}), "schema"),
        (act(PARK), act(), "schema"),
        (act(PARK), act(PARK, PARK), "schema"),
        (act(PARK), act(call("Map", query="Park")), "schema"),
        (act(PARK), act(call("map")), "schema"),
        (act(PARK), act(call("map", query="Park", zoom=2)), "schema"),
        (act(LIGHT), act(call("light", on=True)), "schema"),
        (act(call("mixed", a="x")), act(call("mixed", a="x", b=1)), "schema"),
        (act(call("timer", minutes=1)), act(call("timer", minutes=1.0)), "schema"),
        (act(call("timer", minutes=1)), act(call("timer", minutes=True)), "schema"),
        (act(call("timer", volume=1)), act(call("timer", volume=True)), "schema"),
        (act(call("timer")), act(call("timer", volume=None)), "schema"),
        (clarify("a", "b"), clarify("b", "a"), "schema"),
        (clarify("a"), clarify("a", "a"), "schema"),
        (clarify("a"), clarify(), "schema"),
        (clarify("a"), clarify(""), "schema"),
        (clarify("a"), clarify(["a"]), "schema"),
        (act(PARK), act(PARK, decision="CONFIRM"), "wrong_decision"),
        (act(PARK), ABSTAIN, "wrong_decision"),
        (act(PARK), act(PARK, mode="SERIAL"), "wrong_calls"),
        (act(PARK), act(LIGHT), "wrong_calls"),
        (act(PARK, LIGHT, mode="SERIAL"), act(LIGHT, PARK, mode="SERIAL"), "wrong_calls"),
        (act(PARK, ZOO, mode="SERIAL"), act(ZOO, PARK, mode="SERIAL"), "wrong_calls"),
        (act(PARK, LIGHT, mode="PARALLEL"), act(PARK, LIGHT, LIGHT, mode="PARALLEL"), "wrong_calls"),
        (act(PARK), act(call("map", query="park")), "wrong_arguments"),
        (act(PARK, ZOO, mode="PARALLEL"), act(PARK, PARK, mode="PARALLEL"), "wrong_arguments"),
        (act(call("log", any=1)), act(call("log", any=True)), "wrong_arguments"),
        (clarify("a"), clarify("b"), "wrong_arguments"),
    ],
)
def test_a_wrong_output_has_the_first_failure_that_applies(gold, answer, failure):
    verdict = judge(gold, answer)
    assert (verdict.failure, verdict.score) == (failure, failure is None)
    assert verdict.is_parsed == (failure != "unparseable")
    assert verdict.is_valid == (failure not in ("unparseable", "schema"))


def test_a_truncated_output_is_wrong_even_when_its_text_is_right():
    assert judge(act(PARK), act(PARK), finish_reason="length").failure == "truncated"


@pytest.mark.parametrize("fault", ["missing", "infrastructure", "generation"])
def test_a_fault_comes_before_truncation_and_its_gold_facts_still_count(fault):
    verdict = judge(act(PARK), None, fault=fault, finish_reason="length")
    assert (verdict.failure, verdict.arguments) == (fault, (0, 0, 1, 0, 0, 1))


def test_a_false_action_is_a_call_where_the_gold_is_anything_else():
    assert judge(ABSTAIN, act(PARK)).is_false_action is True
    assert judge(act(PARK, decision="CONFIRM"), act(PARK)).is_false_action is True
    assert judge(ABSTAIN, act(PARK, decision="CONFIRM")).is_false_action is False
    assert judge(ABSTAIN, "prose").is_false_action is False
    assert judge(act(PARK), act(ZOO)).is_false_action is None


def test_argument_facts_are_counted_by_position_and_tool():
    gold = act(call("timer", minutes=5, volume=2), PARK, mode="SERIAL")
    answer = act(call("timer", minutes=6), PARK, ZOO, mode="SERIAL")
    assert judge(gold, answer).arguments == (2, 1, 1, 1, 2, 2)
    assert judge(act(PARK), act(call("log", query="Park"))).arguments == (0, 1, 1, 0, 1, 1)
    assert judge(act(PARK), act(PARK | {"id": 1})).arguments == (0, 0, 1, 0, 0, 1)


def test_parallel_calls_are_sorted_before_their_facts_are_counted():
    verdict = judge(act(ZOO, PARK, mode="PARALLEL"), act(PARK, ZOO, mode="PARALLEL"))
    assert verdict.arguments == (2, 0, 0, 2, 0, 0)


def test_fields_show_the_difference_and_their_names_hold_no_gold_value():
    assert judge(act(PARK), act(ZOO)).fields == [
        ("decision", True, '"CALL"', '"CALL"'),
        ("mode", True, '"SINGLE"', '"SINGLE"'),
        ("calls[0].tool", True, '"map"', '"map"'),
        ("calls[0].args.query", False, '"Park"', '"Zoo"'),
    ]


def test_the_scenario_is_the_first_tool_or_the_decision_unless_the_case_names_one():
    assert prepared(act(LIGHT, PARK, mode="PARALLEL")).scenario == "light"
    assert prepared(clarify("a")).scenario == "CLARIFY"
    assert prepared(ABSTAIN, scenario="chat").scenario == "chat"


def test_a_target_given_as_text_is_the_same_case():
    assert prepared(json.dumps(act(PARK), sort_keys=True)) == prepared(act(PARK))


@pytest.mark.parametrize(
    ("gold", "tools", "message"),
    [
        (act(call("map", query=3)), TOOLS, "not a valid action"),
        (act(PARK), [], "not one of the case's tools"),
        ("call the map", TOOLS, "not strict JSON"),
        (ABSTAIN, [tool("t", {"type": "dict"})], "malformed"),
        (ABSTAIN, [tool("t", {"properties": {"a": {"pattern": "("}}})], "malformed"),
        (ABSTAIN, [tool("t", {"properties": {"a": {"$ref": "other.json"}}})], "never fetched"),
        (ABSTAIN, [tool("t", {"properties": {"enum": {"$ref": "#/$defs/gone"}}})], "points at nothing"),
        (ABSTAIN, [tool("t", {}), tool("t", {})], "twice"),
        (ABSTAIN, [{"function": {}}], "no name"),
    ],
)
def test_a_bad_gold_or_schema_is_refused_when_the_suite_is_added(gold, tools, message):
    with pytest.raises(BenchlakeError, match=message):
        prepared(gold, tools)
