"""Streams are given with their times, so that every figure is a worked example."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchlake.runners.endpoint.events import read_events
from benchlake.runners.speed.stream import Stream
from tests.support.scripted_server import delta


class Words:
    def count(self, text):
        return len(text.split())


class NoTokenizer:
    def count(self, text):
        return None


def usage(tokens):
    return {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": tokens}}


def timing_of(events, counter=None):
    stream = Stream()
    for at_ms, event in events:
        stream.add(at_ms, event)
    return stream.timing(1000, counter or NoTokenizer())


def test_role_only_empty_and_usage_only_chunks_carry_no_token():
    timing = timing_of(
        [
            (1, delta(role="assistant")),
            (2, delta(content="")),
            (3, {"choices": [{"delta": None}], "usage": None}),
            (4, delta(content=None, tool_calls=[])),
            (100, delta(content="a")),
            (200, delta(content=" b")),
            (700, delta("length")),
            (900, usage(2)),
        ]
    )
    assert (timing.ttft_ms, timing.last_token_ms, timing.chunks, timing.generated_tokens) == (100, 200, 2, 2)


@pytest.mark.parametrize("key", ["reasoning", "reasoning_content"])
def test_reasoning_ends_the_wait_and_the_first_answer_is_timed_apart(key):
    timing = timing_of([(50, delta(**{key: "Hmm"})), (400, delta(content="Yes")), (401, usage(2))])
    assert (timing.ttft_ms, timing.first_answer_ms) == (50, 400)


def test_a_tool_call_ends_the_wait():
    assert timing_of([(70, delta(tool_calls=[{"index": 0, "function": {"name": "f"}}]))]).ttft_ms == 70


@pytest.mark.parametrize("counter", [Words(), NoTokenizer()])
def test_a_first_chunk_of_several_tokens_is_left_out_whole(counter):
    events = [(100, delta(content="a b c d ")), (200, delta(content="e f ")), (300, delta(content="g h "))]
    timing = timing_of([*events, (301, usage(8))], counter)
    assert (timing.generated_tokens, timing.first_chunk_tokens, timing.token_source) == (8, 4, "usage")


def test_without_usage_the_joined_text_is_tokenized_and_not_each_chunk():
    events = [(100, delta(content="light")), (200, delta(content="house kee")), (300, delta(content="per"))]
    timing = timing_of(events, Words())
    assert (timing.generated_tokens, timing.token_source) == (2, "tokenizer")


def test_without_usage_or_tokenizer_there_is_no_count():
    timing = timing_of([(100, delta(content="a")), (200, delta(content="b"))])
    assert (timing.generated_tokens, timing.first_chunk_tokens, timing.ttft_ms) == (None, None, 100)


def test_the_token_that_ends_a_turn_is_timed_as_well_as_counted():
    events = [
        (100, delta(content="Certainly")),
        (200, delta(content=".")),
        (300, delta("stop")),
        (800, usage(3)),
    ]
    timing = timing_of(events)
    assert (timing.first_chunk_tokens, timing.last_token_ms) == (1, 300)


@given(st.lists(st.integers(0, 150), max_size=12), st.sampled_from(["\n", "\r\n", "\r"]))
def test_events_survive_comments_any_line_end_and_any_cuts(cuts, end):
    lines = [
        ": ping",
        "",
        "event: message",
        'data:{"a":"é\u2028😀"}',
        "",
        "data:",
        "",
        'data: {"b":',
        "data: 2}",
        "",
        "data: 3",
    ]
    body = end.join(lines).encode()
    edges = [0, *sorted(cuts), len(body) + 150]
    pieces = [body[start:stop] for start, stop in pairwise(edges)]
    assert [json.loads(data) for _, data in read_events(pieces)] == [{"a": "é\u2028😀"}, {"b": 2}, 3]
