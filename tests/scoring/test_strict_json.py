import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchlake.scoring.strict_json import NotJson, parse_json, parse_object, value_text


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        'Sure! {"a": 1}',
        '```json\n{"a": 1}\n```',
        '\ufeff{"a": 1}',
        '\u00a0{"a": 1}',
        '{"a": 1} {"a": 1}',
        '[{"a": 1}]',
        '"a"',
        "1",
        '{"a": 1, "a": 1}',
        '{"b": {"a": 1, "\\u0061": 2}}',
        '{"caf\u00e9": 1, "cafe\u0301": 2}',
        '{"a": NaN}',
        '{"a": -Infinity}',
        '{"a": 1e999}',
        '{"a": "\\ud800"}',
        '{"\ud800": 1}',
        '{"a": 1,}',
        "{'a': 1}",
        '{"a": "raw\nnewline"}',
        '{"a": ' + "9" * 5000 + "}",
        '{"a":' + "[" * 64 + "]" * 64 + "}",
        '{"a":' + "[" * 100_000,
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_nothing_is_extracted_or_repaired(text):
    with pytest.raises(NotJson):
        parse_object(text)


def test_json_whitespace_and_a_depth_of_64_are_allowed():
    assert parse_object(' \t\r\n{"a": 1}\n') == {"a": 1}
    assert parse_object('{"b": [], "a":' + "[" * 63 + "]" * 63 + "}")


def test_strings_become_nfc_and_keep_their_case_and_spaces():
    assert parse_object('{"e\\u0301": " Cafe\u0301 \\ud83d\\ude00"}') == {"é": " Café 😀"}


def test_numbers_are_equal_by_value_and_booleans_are_not_numbers():
    assert value_text({"a": [1.0], "b": 2.50}) == value_text({"b": 2.5, "a": [1]})
    assert len({value_text(True), value_text(1), value_text("1"), value_text([True]), value_text([1])}) == 5


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(st.characters(max_codepoint=127), max_size=5),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", max_size=2), inner),
        max_leaves=8,
    )
)
def test_what_the_standard_library_writes_is_read_back(value):
    assert parse_json(json.dumps(value, indent=1)) == value
