import json

import pytest

from benchlake.runners.speed import measure, served
from benchlake.warehouse.evidence.provenance import Provenance
from benchlake.warehouse.evidence.speeds import SpeedSpec, store_speed
from tests.support.builders import add_run, add_suite
from tests.support.scripted_server import Drop, Raw, Reply, ScriptedServer, Status, delta
from tests.support.served import quick_retries, rows_of  # noqa: F401

STORY = Reply("word " * 8, finish_reason="length", seconds_per_token=0.002)


def speed(cli, server, *flags, requests=2, model="scripted"):
    return cli("speed", model, "--endpoint", server.url, "--requests", requests, "--format", "json", *flags)


def add_speed(workspace, requests, label="m", **spec):
    """Three slow warm-ups, then one request for each set of changes to a 50 tok/s one."""
    usual = {"ttft_ms": 100, "last_token_ms": 2100, "total_ms": 2500, "generated_tokens": 101, "chunks": 101}
    usual |= {"first_chunk_tokens": 1, "peak_rss_mib": 1000, "finish_reason": "length", "is_warmup": False}
    warmups = [{"is_warmup": True, "ttft_ms": 2000, "peak_rss_mib": 9999}] * 3
    rows = [{**usual, **changes, "request": index} for index, changes in enumerate([*warmups, *requests])]
    unknown = dict.fromkeys(("invocation", "declared_memory_mib", "least_weights_mib", "other_cpu_share"))
    store_speed(
        workspace, SpeedSpec(Provenance("local", label), label, is_busy=False, **unknown | spec), rows
    )


def test_figures_are_medians_and_nearest_ranks_of_the_measured_requests(cli, workspace):
    add_speed(
        workspace,
        [{"ttft_ms": 10 * i, "last_token_ms": 10 * i + 100 * i, "peak_rss_mib": i} for i in range(1, 21)],
    )
    (row,) = rows_of(cli, "from speeds")
    assert row["decode_tok_s"] == pytest.approx((1000 / 10 + 1000 / 11) / 2)
    assert (row["ttft_p50_ms"], row["ttft_p99_ms"], row["cold_ttft_ms"]) == (100, 200, 2000)
    assert (row["n"], row["peak_rss_mib"], row["end_to_end_tok_s"], row["marks"]) == (20, 20, 40.4, None)


def test_gpu_memory_counts_towards_the_total(cli, workspace):
    add_speed(workspace, [{"peak_gpu_mib": 8000}], least_weights_mib=7000)
    (row,) = rows_of(cli, "from speeds")
    assert (row["peak_rss_mib"], row["memory_mib"], row["is_memory_implausible"]) == (1000, 9000, False)


@pytest.mark.parametrize(
    "burst", [{"ttft_ms": 2098}, {"chunks": 1, "first_chunk_tokens": 101, "ttft_ms": 2100}]
)
def test_a_buffered_stream_is_flagged_and_has_only_an_end_to_end_rate(cli, workspace, burst):
    add_speed(workspace, [burst])
    (row,) = rows_of(cli, "from speeds")
    assert (row["decode_tok_s"], row["end_to_end_tok_s"], row["marks"]) == (None, 40.4, "1 buffered stream")


def test_the_protocol_is_three_warmups_and_twenty_greedy_requests_that_share_no_prefix(cli):
    with ScriptedServer(lambda _: STORY) as server:
        row = cli("speed", "scripted", "--endpoint", server.url, "--format", "json").json
    assert (row["n"], row["memory_source"], server.most_in_flight) == (20, "measured", 1)
    assert {(call.body["temperature"], call.body["max_tokens"]) for call in server.calls} == {(0, 128)}
    assert len({call.messages[0]["content"][:12] for call in server.calls}) == len(server.calls) == 23
    assert [row["is_warmup"] for row in rows_of(cli, "from speed_requests")] == [True] * 3 + [False] * 20


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.parametrize(("per_chunk", "has_usage"), [(1, True), (5, True), (5, False)])
def test_a_known_token_rate_is_recovered(cli, per_chunk, has_usage):
    reply = Reply("word " * 20, (), "hmm " * 10, "length", 0.1, 1 / 50, per_chunk, has_usage)
    with ScriptedServer(lambda _: reply, can_tokenize=not has_usage) as server:
        row = speed(cli, server, requests=3).json
    assert row["decode_tok_s"] == pytest.approx(50, rel=0.05)
    assert 100 + 20 * per_chunk <= row["ttft_p50_ms"] < row["first_answer_p50_ms"]


def test_without_a_token_count_there_is_no_rate(cli):
    with ScriptedServer(lambda _: Reply("a b c", has_usage=False)) as server:
        result = speed(cli, server)
    assert result.json["decode_tok_s"] is None
    assert result.json["ttft_p50_ms"] > 0
    assert "a chunk is not a token" in result.err


def test_a_stream_that_breaks_is_stored_and_left_out_and_a_refused_one_is_retried(cli):
    start = delta(content="Once")
    broken = [
        Raw([start, {"error": {"message": "out of memory"}}, "data: [DONE]\n\n"]),
        Raw([start, 'data: {"choices": [{"del\n\n']),
        Raw([start], is_cut_off=True),
        STORY,
        Raw([start]),
        Raw([start, 30]),
    ]
    answers = iter([Status(429), Status(500), Drop(), STORY, STORY, STORY, *broken, Reply("Done .")])
    with ScriptedServer(lambda _: next(answers)) as server:
        row = speed(cli, server, "--timeout", "1", requests=7).json
    assert (row["n"], row["n_failed"]) == (2, 5)
    assert "5 failed requests" in row["marks"]
    assert "1 early stop" in row["marks"]
    errors = [row["error"] for row in rows_of(cli, "from speed_requests where not is_warmup")]
    assert [bool(error) for error in errors] == [True, True, True, False, True, True, False]
    assert "out of memory" in errors[0]


@pytest.mark.parametrize("answer", [Status(500), Reply(""), Raw(['{"choices": []}'], "application/json")])
def test_nothing_is_stored_if_every_request_fails(cli, answer):
    with ScriptedServer(lambda _: answer) as server:
        result = speed(cli, server, requests=20)
    assert (result.code, rows_of(cli, "from speeds")) == (2, [])


def test_a_server_that_refuses_stream_options_is_asked_without(cli):
    refusal = Status(400, "Unknown field: stream_options")
    with ScriptedServer(lambda call: refusal if "stream_options" in call.body else STORY) as server:
        assert speed(cli, server).json["n"] == 2


def test_a_remote_servers_memory_is_unknown_unless_declared(cli, monkeypatch):
    monkeypatch.setattr(served, "is_this_machine", lambda _: False)
    with ScriptedServer(lambda _: STORY) as server:
        unknown, declared = speed(cli, server).json, speed(cli, server, "--declared-memory-mib", 900).json
    assert (unknown["peak_rss_mib"], unknown["memory_mib"]) == (None, None)
    assert unknown["host"].startswith("unknown hardware")
    assert (declared["memory_mib"], declared["memory_source"]) == (900, "declared")
    assert "memory declared" in declared["marks"]


def test_memory_far_below_the_weights_is_flagged(cli):
    with ScriptedServer(lambda _: STORY, models=[{"id": "llama-405b"}]) as server:
        result = speed(cli, server, model="llama-405b")
    assert result.json["is_memory_implausible"]
    assert "far below" in result.err


def test_a_busy_machine_is_warned_of_and_marked(cli, monkeypatch):
    monkeypatch.setattr(measure._Load, "others_share", lambda _: 0.75)
    with ScriptedServer(lambda _: STORY) as server:
        result = speed(cli, server)
    assert "busy machine" in result.json["marks"]
    assert "75%" in result.err


@pytest.mark.parametrize(
    "flags",
    [("--requests", 0), ("--max-new-tokens", 1), ("--pid", 2**31 - 1), ("--declared-memory-mib", "nan")],
)
def test_bad_flags_are_refused_before_any_request(cli, flags):
    with ScriptedServer(lambda _: STORY) as server:
        result = cli("speed", "scripted", "--endpoint", server.url, *flags)
    assert (result.code, server.calls) == (2, [])
    assert flags[0] in result.err


@pytest.mark.slow
def test_a_measurement_has_a_page_and_shows_on_its_models_runs(cli, workspace):
    label = "<b>m</b>"
    add_run(workspace, add_suite(workspace), "quiz-run", [1, 0], label=label)
    add_speed(workspace, [{}, {"error": "<script>boom</script>"}], label)
    assert cli("build").code == 0
    results = workspace.root / "site" / "results"
    (own_page,) = results.glob("speed/*/index.html")
    for page in (results / "speed" / "index.html", results / "runs" / "quiz-run" / "index.html", own_page):
        html = page.read_text()
        assert all(text in html for text in ("50.0", "1 failed request", "Time to first token"))
        assert label not in html
        assert "<script>boom" not in html


@pytest.mark.slow
def test_a_local_model_is_timed_in_a_process_of_its_own(cli, tmp_path, monkeypatch):
    from tests.support.tiny_models import save_tiny_model

    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    folder = save_tiny_model(tmp_path / "tiny")
    ballast = b"x" * 2**30
    row = cli("speed", folder, "--requests", 2, "--max-new-tokens", 16, "--format", "json").json
    assert 50 < row["peak_rss_mib"] < len(ballast) / 2**20
    assert (row["runner"], row["n"], row["token_source"]) == ("local", 2, "model")
    assert {(row["generated_tokens"], row["chunks"]) for row in rows_of(cli, "from speed_requests")} == {
        (16, 16)
    }
    assert str(tmp_path) not in json.dumps(row)


@pytest.mark.slow
def test_a_local_model_that_cannot_load_is_a_plain_error(cli, tmp_path):
    result = cli("speed", tmp_path)
    assert result.code == 2
    assert "Traceback" not in result.err
