import json

import pytest

from benchlake.scoring.formats.call import MalformedCall
from benchlake.scoring.formats.registry import FORMATS, detect_format, read_calls
from benchlake.scoring.prompt_texts import CALL_EXAMPLES
from benchlake.scoring.verdict import Output

CALLS = [("tide", {"port": "Oban; </tool_call>", "days": 2}), ("clock", {})]
TIDE = '{"name": "tide", "arguments": {"port": "Oban; </tool_call>", "days": 2}}'
CLOCK = '{"name": "clock", "arguments": {}}'
PYTHON = '[tide(port="Oban; </tool_call>", days=2), clock()]'
OPENAI = json.dumps(
    [{"id": "c", "type": "function", "function": {"name": n, "arguments": json.dumps(a)}} for n, a in CALLS]
)
WRITTEN = [
    ("hermes", f"On it.\n<tool_call>\n{TIDE}\n</tool_call>\n<tool_call>{CLOCK}</tool_call>"),
    ("hermes", f"<tool_call>[{TIDE}, {CLOCK}]</tool_call>"),
    (
        "qwen-xml",
        "<tool_call>\n<function=tide>\n<parameter=port>\nOban; </tool_call>\n</parameter>\n<parameter=days>"
        "\n2\n</parameter>\n</function>\n</tool_call>\n<tool_call><function=clock>\n</function>\n</tool_call>",
    ),
    ("llama3", f"{TIDE}; {CLOCK}".replace("arguments", "parameters")),
    ("llama3", f"<|python_tag|>{TIDE};{CLOCK}".replace("arguments", "parameters")),
    ("mistral", f"[TOOL_CALLS] [{TIDE}, {CLOCK}]"),
    (
        "mistral",
        '[TOOL_CALLS]tide[ARGS]{"port": "Oban; </tool_call>", "days": 2}[TOOL_CALLS]clock[CALL_ID]a1[ARGS]{}',
    ),
    (
        "functiongemma",
        "<start_function_call>call:tide{port:<escape>Oban; </tool_call><escape>,days:2}<end_function_call>"
        "<start_function_call>call:clock{}<end_function_call><start_function_response>",
    ),
    (
        "gemma4",
        '<|tool_call>call:tide{port:<|"|>Oban; </tool_call><|"|>,days:2}<tool_call|>'
        "<|tool_call>call:clock{}<tool_call|><|tool_response>",
    ),
    (
        "harmony",
        '<|channel|>commentary to=functions.tide <|constrain|>json<|message|>{"port": "Oban; </tool_call>", '
        '"days": 2}<|call|><|start|>assistant to=functions.clock<|channel|>commentary json<|message|>{}',
    ),
    ("olmo3", '<function_calls>tide(port="Oban; </tool_call>",\n  days=2)\nclock()</function_calls>'),
    (
        "minicpm5",
        'On it.<function name="tide"><param name="port"><![CDATA[Oban; </tool_call>]]></param>\n'
        "<param name='days'> 2 </param></function>\n<function name=\"clock\"></function>",
    ),
    ("granite", f"<|tool_call|>[{TIDE}, {CLOCK}]"),
    ("python", PYTHON),
    ("python", f"<|tool_call_start|>{PYTHON}<|tool_call_end|>Checking the tide."),
    ("python", f"```python\n{PYTHON}\n```"),
    ("json", f"[{TIDE}, {CLOCK}]"),
    ("json", f"```json\n[{TIDE}, {CLOCK}]\n```"),
    ("openai", OPENAI),
    ("openai", f'{{"role": "assistant", "tool_calls": {OPENAI}}}'),
]


def read(text, call_format, tools=()):
    return read_calls(Output("c", text), call_format, tools)


@pytest.mark.parametrize(("call_format", "text"), WRITTEN)
@pytest.mark.parametrize(
    "thought", ["", f"<think>Maybe <tool_call>{CLOCK}</tool_call></think>\n", "Hm.</think>"]
)
def test_each_format_is_detected_and_gives_the_same_calls_with_reasoning_set_aside(
    call_format, text, thought
):
    assert detect_format([Output("a", "No (sorry)."), Output("b", thought + text)]) == call_format
    assert read(thought + text, call_format) == CALLS


@pytest.mark.parametrize("call_format", FORMATS)
@pytest.mark.parametrize("text", ["", "No tool fits (sorry), see [1].", "[]", f"<think>[{TIDE}] {PYTHON}"])
def test_words_and_unfinished_reasoning_hold_no_call(call_format, text):
    assert read(text, call_format) == []


@pytest.mark.parametrize(("call_format", "example"), CALL_EXAMPLES.items())
def test_the_example_that_a_prompt_shows_parses_in_its_own_format(call_format, example):
    first = read(example, call_format)[0]
    assert (first.name, first.arguments["parameter"]) == ("function_name", "value")


@pytest.mark.parametrize(
    ("call_format", "text"),
    [
        ("hermes", f"<tool_call>{CLOCK}"),
        ("hermes", f"{CLOCK}</tool_call>"),
        ("hermes", f"<tool_call>{CLOCK}</tool_call><tool_call>{{oops}}</tool_call>"),
        ("hermes", '<tool_call>{"name": "f", "arguments": {"a": 1, "a": 2}}</tool_call>'),
        ("hermes", '<tool_call>{"name": "f", "arguments": {"a": NaN}}</tool_call>'),
        ("hermes", '<tool_call>{"name": "f", "arguments": "{}"}</tool_call>'),
        ("qwen-xml", "<tool_call><function=f><parameter=a>1</function></tool_call>"),
        ("qwen-xml", "<function=f></function>"),
        ("llama3", '{"name": "f", "parameters": {}} and so on'),
        ("llama3", "<|python_tag|>"),
        ("mistral", "[TOOL_CALLS]f[ARGS]"),
        ("functiongemma", "<start_function_call>call:f{a:word}<end_function_call>"),
        ("functiongemma", "<start_function_call>call:f{a:1,a:2}<end_function_call>"),
        ("python", "[f(1)]"),
        ("python", "[f(a=1, a=2)]"),
        ("python", "[f(a=1 + 1)]"),
        ("python", "[f(a=name)]"),
        ("python", "[f(a=1e999)]"),
        ("python", "[f(**{'a': 1})]"),
        ("python", "Sure: [f(a=1)]"),
        ("python", "<|tool_call_start|>[f(a=1)]"),
        ("json", f"Sure: [{CLOCK}]"),
        ("json", '[{"name": "f", "arguments": {}, "why": "because"}]'),
        ("openai", '[{"function": {"name": "f", "arguments": "{\\"a\\": "}}]'),
    ],
)
def test_a_broken_attempt_is_refused_and_never_repaired(call_format, text):
    with pytest.raises(MalformedCall):
        read(text, call_format)


@pytest.mark.parametrize(
    ("schema", "raw", "value"),
    [
        ({"type": "string"}, "007", "007"),
        ({"type": "string"}, "7", "7"),
        ({"type": "string"}, '"a"\n', '"a"\n'),
        ({"type": "integer"}, "7", 7),
        ({"type": "integer"}, "seven", "seven"),
        ({"type": "boolean"}, "True", True),
        ({"type": ["string", "null"]}, "7", "7"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "None", None),
        ({"enum": ["1", "2"]}, "1", "1"),
        ({"type": "array"}, '["a", 1]', ["a", 1]),
    ],
)
def test_the_schema_gives_an_xml_value_its_type(schema, raw, value):
    tools = [{"function": {"name": "f", "parameters": {"properties": {"a": schema}}}}]
    text = f"<tool_call><function=f><parameter=a>\n{raw}\n</parameter></function></tool_call>"
    assert repr(read(text, "qwen-xml", tools)[0].arguments["a"]) == repr(value)


def test_functiongemma_reads_nested_values():
    body = "{a:[1.5,true,null],b:{<escape>c d<escape>:<escape>{x},y<escape>}}"
    text = f"<start_function_call>call:f{body}<end_function_call>"
    assert read(text, "functiongemma") == [("f", {"a": [1.5, True, None], "b": {"c d": "{x},y"}})]


def test_a_closing_think_tag_inside_an_argument_is_not_reasoning():
    assert read('[say(text="</think>")]', "python") == [("say", {"text": "</think>"})]


def test_a_servers_tool_calls_come_before_the_text():
    output = Output("c", "[other()]", tool_calls=OPENAI)
    assert (detect_format([output]), read_calls(output, "python")) == ("openai", CALLS)


def test_a_marker_names_the_format_of_a_run_whose_every_call_is_broken():
    assert detect_format([Output("c", '<tool_call>{"name": "f", "argu')]) == "hermes"
