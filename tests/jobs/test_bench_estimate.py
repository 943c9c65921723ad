"""The probe's pace, against a model whose costs are known and a clock that only it moves."""

from types import SimpleNamespace

import pytest

from benchlake.jobs.bench import estimate
from benchlake.scoring.verdict import Output


def test_a_tokens_time_leaves_out_reading_and_allows_for_batches(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    def generate(requests, decoding, advance):
        """Reading takes 0.2 s a request. A step takes 0.1 s, and 0.01 s more for each request in it."""
        clock.now += 0.2 * len(requests) + (decoding.max_new_tokens - 1) * (0.1 + 0.01 * len(requests))
        return [Output(each.case_id, "", generated_tokens=decoding.max_new_tokens) for each in requests]

    monkeypatch.setattr(estimate, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    pace = estimate.probe(SimpleNamespace(generate=generate))
    assert (pace.per_token, pace.per_lone_token) == pytest.approx((0.26 / 16, 0.11))
