"""No text makes a parser crash, hang or run it."""

import faulthandler
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchlake.scoring import bfcl, tool_calls, unhappy
from benchlake.scoring.formats.call import MAX_REPLY
from benchlake.scoring.formats.inline_reasoning import as_read, detect_inline_reasoning
from benchlake.scoring.formats.registry import FORMATS, read_calls
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case
from tests.support.bfcl_files import bfcl_case, function

TOOL = {"function": {"name": "f", "parameters": {"type": "object", "properties": {"a": {}}}}}
STRICT = tool_calls.prepare(Case("c", [], [{"name": "f", "arguments": {"a": 1}}], [TOOL]))
UNHAPPY = Case("c", [], {"intent": "confirm_destructive", "target": "all"})
BFCL = [
    bfcl_case([function(a=kind)], [{"f": {"a": [answer]}}], category, version)
    for category, version, kind, answer in [
        ("simple_python", "v3", "float", 1.5),
        ("simple_python", "v4", ("array", "dict"), [{"k": ["v"]}]),
        ("simple_java", "v4", "HashMap", {"k": [1]}),
        ("simple_java", "v4", ("ArrayList", "long"), [1]),
        ("simple_javascript", "v4", "dict", {"k": [1]}),
        ("simple_javascript", "v4", ("array", "integer"), [1]),
    ]
]
PIECES = [
    *"[](){}<>\"'\\,;:=.*%-+#`\n\0 afé\ud800",
    *("f(a=", "**", "<<", "9" * 50, "0x" + "f" * 5000, "1e999", "1j", "b''", "...", "lambda:", "not ", "'''"),
    *('{"name":', '"f"', '"arguments":', '"parameters":', '{"a":', '"intent":', "```", "null", "\\ud800"),
    *("<tool_call>\n", "\n</tool_call>", "<function=f>", "</function>", "<parameter=a>", "</parameter>"),
    *("[TOOL_CALLS]", "[ARGS]", "<|python_tag|>", "<|tool_call_start|>", "<|tool_call_end|>", "</think>"),
    *(
        "<|tool_call>call:f{",
        '<|"|>',
        "<tool_call|>",
        "<|tool_call|>",
        "<function_calls>",
        "</function_calls>",
    ),
    *('<function name="f">', '<param name="a">', "</param>", "<![CDATA[", "]]>", "<|channel>thought"),
    *("<|channel|>", "analysis", " to=functions.f", "<|message|>", "<|end|>"),
    *(
        "<start_function_call>call:f{",
        "<escape>",
        "<end_function_call>",
        "new HashMap<",
        "new int[]",
        "new A(",
    ),
]
FRAMES = [
    "%s",
    "[f(a=%s)]",
    '{"name": "f", "arguments": {"a": %s}}',
    '{"name": "f", "parameters": {"a": %s}}',
    "<start_function_call>call:f{a:%s}<end_function_call>",
    "<tool_call><function=f><parameter=a>%s</parameter></function></tool_call>",
    "<|tool_call>call:f{a:%s}<tool_call|>",
    '<|channel|>commentary to=functions.f<|message|>{"a": %s}',
    "<function_calls>f(a=%s)</function_calls>",
    '<function name="f"><param name="a">%s</param></function>',
]
soup = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**20), 10**20)
    | st.floats(-1e9, 1e9)
    | st.text("a;\"'\\<}\n"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab}"), inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture(autouse=True)
def watchdog():
    """A hang inside C code never returns to pytest. This ends it with a traceback, and times nothing."""
    faulthandler.dump_traceback_later(300, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


def judge_everywhere(text):
    plain = Output("c", text)
    tool_calls.detect_options([as_read(plain, detect_inline_reasoning([plain]))], {})
    as_argument = Output("c", "", tool_calls=json.dumps([{"f": {"a": text}}]))
    verdicts = [unhappy.score(UNHAPPY, plain, {})]
    verdicts += [tool_calls.score(STRICT, plain, {"call_format": name}) for name in FORMATS]
    verdicts += [bfcl.TASK.score(BFCL[0], plain, {"call_format": name}) for name in FORMATS]
    for output in (plain, as_argument, Output("c", "", tool_calls=text)):
        verdicts += [bfcl.TASK.score(case, output, {"call_format": "python"}) for case in BFCL]
    for verdict in verdicts:
        assert (verdict.score, verdict.failure is None) in ((1, True), (0, False))


@settings(max_examples=250)
@given(st.sampled_from(FRAMES), soup)
def test_any_text_gets_a_verdict(frame, text):
    judge_everywhere(frame % text)


@settings(max_examples=25)
@given(st.sampled_from(FRAMES), soup.filter(bool), st.sampled_from([60, 1900, 20_000]))
def test_any_text_repeated_as_by_a_looping_model_gets_a_verdict(frame, text, length):
    judge_everywhere(frame % (text * (length // len(text) + 1)))


@pytest.mark.parametrize(
    "value",
    [
        "9**9**9**9",
        "1<<10**18",
        "[[0]*9999]*9999*9999",
        "'%999999999999d'%1",
        "9" * 5000,
        "1" + "+1" * 3000,
        "g()" + ".h()" * 1000,
        "g(" + "not\t" * 500 + "1)",
        "[" * 63 + "1 2" + "]" * 63,
        "{" * 60 + "1:" + "}" * 60,
        "[" * 5000 + "]" * 5000,
        '"' + '\\"' * 20_000,
        "x" * (MAX_REPLY + 1),
    ],
    ids=lambda value: value[:16],
)
def test_costly_and_deep_values_get_a_verdict(value):
    for frame in FRAMES:
        judge_everywhere(frame % value)


def test_code_in_a_reply_is_never_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w').write('x') + 1"
    for frame in FRAMES:
        judge_everywhere(frame % code)
    assert list(tmp_path.iterdir()) == []


@given(values)
def test_any_json_value_survives_being_written_as_a_call(value):
    call = json.dumps({"name": "f", "arguments": {"a": value}})
    written = {
        "hermes": f"<tool_call>{call}</tool_call>",
        "mistral": f"[TOOL_CALLS][{call}]",
        "llama3": call.replace('"arguments"', '"parameters"'),
        "json": call,
        "granite": f"<|tool_call|>[{call}]",
        "harmony": f"<|channel|>commentary to=functions.f<|message|>{json.dumps({'a': value})}",
        "olmo3": f"<function_calls>f(a={value!r})</function_calls>",
        "python": f"[f(a={value!r})]",
    }
    for name, text in written.items():
        assert repr(read_calls(Output("c", text), name)[0].arguments) == repr({"a": value})
