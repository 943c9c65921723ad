import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchlake.errors import BenchlakeError
from benchlake.ingest.files import json_stream
from benchlake.ingest.files.json_stream import read_json_lines, stream_array, stream_object

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(suppress_health_check=list(HealthCheck))
@given(items=st.lists(VALUES, max_size=5), block=st.integers(1, 40), indent=st.sampled_from([None, 1]))
def test_streaming_equals_the_standard_parser_wherever_blocks_end(
    tmp_path, monkeypatch, items, block, indent
):
    monkeypatch.setattr(json_stream, "MIB", block)
    (path := tmp_path / "log.json").write_text(json.dumps({"a": 1, "rows": items, "z": items}, indent=indent))
    assert list(stream_object(path, "rows")) == [("a", 1), *(("rows", item) for item in items), ("z", items)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "b",}', "not valid JSON"),
        ('{"id": "b", "id": "c"}', "the key 'id' appears twice"),
        ("[" * 201 + "]" * 201, "the JSON is nested more than 200"),
        ("[" * 100_000, "the JSON is nested more than 200"),
        ("9" * 5000, "a number has too many digits"),
    ],
    ids=["comma", "repeated key", "deep", "very deep", "long number"],
)
@pytest.mark.parametrize(
    ("read", "layout"), [(read_json_lines, "{}\n\n%s\n"), (stream_array, "[{},\n\n%s\n]")]
)
def test_a_bad_record_is_refused_with_its_line(tmp_path, read, layout, line, message):
    (path := tmp_path / "rows").write_text(layout % line)
    with pytest.raises(BenchlakeError, match=f"line 3: {message}"):
        list(read(path))


def test_a_record_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(json_stream, "MIB", 100)
    monkeypatch.setattr(json_stream, "MAX_RECORD", 1000)
    (path := tmp_path / "rows").write_text(json.dumps(["x" * 5000]))
    with pytest.raises(BenchlakeError, match="one JSON record is over the limit"):
        list(stream_array(path))
