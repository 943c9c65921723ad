"""BFCL's rules one at a time, on worked examples."""

import json

import pytest

from benchlake.errors import BenchlakeError
from benchlake.scoring.bfcl import TASK
from benchlake.scoring.verdict import Output
from tests.support.bfcl_files import bfcl_case, function

ONE = [function(x="integer")], [{"f": {"x": [1]}}]
BLOCK = '<tool_call>\n{"name": "f", "arguments": {"x": 1}}\n</tool_call>'


def judged(case, text, call_format="python", options=(), **fields):
    return TASK.score(case, Output(case.id, text, **fields), {"call_format": call_format, **dict(options)})


def passes(kind, accepted, written, category="simple_python"):
    # Tree-sitter takes a Java call of very few characters for an error, here as in the makers' checker.
    case = bfcl_case([function("configure", x=kind)], [{"configure": {"x": accepted}}], category)
    return judged(case, f"[configure(x={written})]").score == 1


@pytest.mark.parametrize(
    ("call_format", "text", "in_v3", "in_v4"),
    [
        ("python", "[ f(x=1) ]", False, True),
        ("python", "[f(x=1)]]", True, False),
        ("python", "```\nf(x=1)\n```", True, True),
        ("python", "```python\n[f(x=1)]\n```", False, False),
        ("python", "Here: [f(x=1)]", False, False),
        ("python", "[f(7, x=1)]", True, True),
        ("python", "<think>[g()]</think>\n[f(x=1)]", True, True),
        ("hermes", f"{BLOCK}\n<tool_call>\n{{bad\n</tool_call>", False, True),
        ("hermes", BLOCK.replace("\n", ""), False, False),
        ("smollm", '<tool_call>[{"name": "f", "arguments": {"x": 1}}]</tool_call>', True, True),
        ("llama3", "<|python_tag|>{'name': 'f', 'parameters': {'x': 2 - 1}}", True, True),
        ("json", '{"name": "f", "arguments": {"x": 1}}', True, True),
        ("qwen-xml", "<tool_call><function=f><parameter=x>1</parameter></function></tool_call>", True, True),
    ],
)
def test_decoding_follows_the_version(call_format, text, in_v3, in_v4):
    scores = [judged(bfcl_case(*ONE, version=version), text, call_format).score for version in ("v3", "v4")]
    assert scores == [in_v3, in_v4]


@pytest.mark.parametrize(
    ("kind", "accepted", "written", "expected"),
    [
        ("integer", [5], "5.0", False),
        ("integer", [5], "'5'", False),
        ("integer", [1], "True", False),
        ("integer", [-5], "+5", True),
        ("integer", [1024], "2**10", True),
        ("float", [5.0], "5", True),
        ("float", [0.25], "1/4", True),
        ("float", [0.3], "0.1+0.2", False),
        ("boolean", [True], "true", False),
        ("string", ["true"], "true", True),
        ("string", ["New York, NY"], "'newyork_ny'", True),
        ("string", ["15"], "'1.5'", True),
        ("string", ["a b"], "'a\\tb'", False),
        ("string", ["a", ""], "''", True),
        ("string", ["g(1, 'a')"], 'g(1,"a")', True),
        ("string", ["d['k']"], 'd["k"]', True),
        ("string", ["a.b"], "a.b", False),
        (("array", "float"), [[1.0, 2.0]], "[1, 2]", False),
        (("array", "float"), [[1.0, 2.0], ""], "[1, 2]", True),
        (("array", "string"), [["A b", "c"]], "['ab', 'C']", True),
        (("array", "string"), [["a", "b"]], "['b', 'a']", False),
        (("array", "string"), [["a"], ""], "[]", True),
        (("array", "integer"), [[1, 2]], "(1, 2)", False),
        (("tuple", "integer"), [[1, 2]], "(1, 2)", True),
        (("array", "integer"), ["my_data"], "my_data", True),
        (("array", "integer"), ["my_data"], "mydata", False),
        ("dict", [{"k": ["A b"], "o": [1, ""]}], "{'k': 'ab'}", True),
        ("dict", [{"k": ["a"], "o": [1]}], "{'k': 'a'}", False),
        ("dict", [{"k": ["a"]}], "{'k': 'a', 'extra': 1}", False),
        (("array", "dict"), [[{"k": [1]}, {"k": [2]}]], "[{'k': 1}, {'k': 2}]", True),
        (("array", "dict"), [[{"k": [1]}, {"k": [2]}]], "[{'k': 2}, {'k': 1}]", False),
    ],
)
def test_python_types_and_values(kind, accepted, written, expected):
    assert passes(kind, accepted, written) is expected


@pytest.mark.parametrize(
    ("language", "kind", "accepted", "written", "expected"),
    [
        ("java", "long", [7], "7L", True),
        ("java", "long", [7], "7", False),
        ("java", "float", [1.5], "1.5f", True),
        ("java", "double", [1.5], "1.5f", False),
        ("java", "boolean", [True], "True", False),
        ("java", "integer", [7], "7, x=7", False),
        ("java", ("Array", "integer"), [[1, 2]], "new int[]{1, 2}", True),
        ("java", ("Array", "integer"), [[1, 2]], "[1, 2]", False),
        ("java", ("ArrayList", "String"), [["a", "b"]], 'new ArrayList<>(Arrays.asList("a", "b"))', True),
        ("java", "HashMap", [{"k": [5]}], """'new HashMap<String, Object>() {{ put("k", 5); }}'""", True),
        ("javascript", "Bigint", [7], "7n", True),
        ("javascript", "float", [100.0], "1e2", False),
        ("javascript", "String", ["a"], "\"'a'\"", True),
        ("javascript", ("array", "String"), [["a", "b"]], "['a', 'b']", True),
        ("javascript", ("array", "String"), [["a,b"]], "['a,b']", False),
        ("javascript", "dict", [{"k": [1], "s": ["v"]}], "{k: 1, s: 'v'}", True),
    ],
)
def test_java_and_javascript_values_are_converted_by_declared_type(
    language, kind, accepted, written, expected
):
    assert passes(kind, accepted, written, f"simple_{language}") is expected


def test_a_native_java_argument_must_be_a_string():
    case = bfcl_case(*ONE, category="simple_java")
    scores = [judged(case, "", tool_calls=json.dumps([{"f": {"x": x}}])).score for x in ("1", 1)]
    assert scores == [1, 0]


def test_parallel_calls_are_matched_first_fit_without_backtracking():
    case = bfcl_case([function(x="integer")], [{"f": {"x": [1, 2]}}, {"f": {"x": [1]}}], "parallel")
    assert judged(case, "[f(x=2), f(x=1)]").score == 1
    assert judged(case, "[f(x=1), f(x=2)]").score == 0


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ("[f(must=1, needed=2)]", None),
        ("[f(needed=2)]", "schema"),
        ("[f(must=1)]", "wrong_arguments"),
        ("[f(must=1, needed=2, unlisted=3)]", "wrong_arguments"),
        ("[f(must=1, needed=2, unknown=3)]", "schema"),
        ("[F(must=1, needed=2)]", "wrong_calls"),
        ("[f(must=1, needed=2), f()]", "wrong_calls"),
        ("[f(must=1, needed=", "unparseable"),
        ("Which one?", "wrong_decision"),
    ],
)
def test_parameters_must_suit_both_the_schema_and_the_answer(text, failure):
    offered = function("f", ["must"], must="integer", needed="integer", unlisted="integer")
    case = bfcl_case([offered], [{"f": {"must": [1, ""], "needed": [2]}}])
    assert judged(case, text).failure == failure


def test_dots_become_underscores_only_where_they_were_sent_so():
    case = bfcl_case([function("a.b")], [{"a.b": {}}])
    sent = {"function_names": "underscored"}
    assert [judged(case, text).score for text in ("[a.b()]", "[a_b()]")] == [1, 0]
    assert [judged(case, text, options=sent).score for text in ("[a.b()]", "[a_b()]")] == [0, 1]


def test_irrelevance_passes_on_a_failed_generation_but_never_on_a_missing_one():
    case = bfcl_case([function()], category="irrelevance")
    assert judged(case, "[f(x=", finish_reason="length").score == 1
    assert judged(case, None, fault="generation").score == 1
    for reason in ("context_overflow", "content_filter"):
        assert judged(case, None, fault="generation", finish_reason=reason).failure == "generation"
    assert judged(case, None, fault="missing").failure == "missing"
    assert judged(case, None, fault="infrastructure").failure == "infrastructure"
    assert judged(case, "Error during inference: Connection error.", fault="infrastructure").score == 1
    assert judged(case, "[f()]").is_false_action


def test_relevance_passes_on_any_call():
    case = bfcl_case([function()], category="live_relevance")
    assert [judged(case, text).score for text in ("[other(y=2)]", "[]")] == [1, 0]


def test_detection_keeps_to_the_makers_decoder_unless_another_reads_far_more():
    loose = Output("a", BLOCK.replace("\n", ""))
    assert TASK.detect_options([loose, Output("b", BLOCK), Output("c", BLOCK)], {})["call_format"] == "hermes"
    assert TASK.detect_options([loose], {})["call_format"] == "smollm"


@pytest.mark.parametrize(
    "case",
    [
        bfcl_case([function(x="decimal")], [{"f": {"x": [1]}}]),
        bfcl_case([function(x="integer")], [{"f": {"x": 1}}]),
        bfcl_case([function()], [{"g": {}}], "multiple"),
        bfcl_case([function()]),
    ],
)
def test_a_case_that_cannot_be_scored_is_refused_when_added(case):
    with pytest.raises(BenchlakeError, match="cannot be scored"):
        TASK.prepare(case)
