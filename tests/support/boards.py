"""Leaderboard rows with chosen scores and speeds, stored through the real lake."""

import dataclasses

from benchlake.warehouse.evidence.provenance import Provenance
from benchlake.warehouse.evidence.runs import free_name
from benchlake.warehouse.evidence.speeds import SpeedSpec, store_speed
from tests.support.bfcl_files import AVERAGED
from tests.support.builders import add_run, add_suite

PER_CATEGORY = 20
CATEGORIES = {
    "bfcl": sorted(set(AVERAGED) - {"simple"}),
    "unhappy": ["ambiguous", "out_of_scope", "destructive"],
    "airline": [None],
    "retail": [None],
}


def add_benchmark_run(workspace, label, name, rates, *, provenance=None, **spec):
    """`name` is a key of CATEGORIES, and `rates` gives the share of right answers in its first categories."""
    scenarios = [category for category in CATEGORIES[name] for _ in range(PER_CATEGORY)]
    benchmark, details = (
        ("tau", {"domain": name}) if name in ("airline", "retail") else (name, {"version": "v4"})
    )
    suite = add_suite(
        workspace, name, len(scenarios), scenarios=scenarios, benchmark=benchmark, details=details
    )
    scores = [int(index < round(rate * PER_CATEGORY)) for rate in rates for index in range(PER_CATEGORY)]
    provenance = provenance or Provenance("local", model=label)
    spec = {"label": label, "invocation": label, **spec}
    return add_run(
        workspace, suite, free_name(workspace, f"{label}.{name}"), scores, provenance=provenance, **spec
    )


def add_speed(workspace, label, tok_s, mib, *, provenance=None, host="a laptop"):
    requests = [
        {
            "request": index,
            "is_warmup": False,
            "generated_tokens": 101,
            "first_chunk_tokens": 1,
            "ttft_ms": 100.0,
            "last_token_ms": 100 + 100_000 / tok_s,
            "total_ms": 100 + 100_000 / tok_s,
            "finish_reason": "length",
            "peak_rss_mib": mib,
        }
        for index in range(20)
    ]
    provenance = dataclasses.replace(provenance or Provenance("local", model=label), host=host)
    return store_speed(workspace, SpeedSpec(provenance, label, label, None, None, 0.0, False), requests)


def add_row(workspace, label, *, tok_s=50, mib=2048, host="a laptop", **scores):
    """`scores` has a rate for any of `bfcl`, `tau` and `unhappy`. The defaults give terms of 1."""
    for benchmark, rate in scores.items():
        for name in ("airline", "retail") if benchmark == "tau" else (benchmark,):
            add_benchmark_run(workspace, label, name, [rate] * len(CATEGORIES[name]))
    if tok_s:
        add_speed(workspace, label, tok_s, mib, host=host)
