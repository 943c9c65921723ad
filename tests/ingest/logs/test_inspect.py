import json
import struct
import tracemalloc
import zipfile
import zlib

import pytest
import zstandard

from benchlake.ingest.logs.inspect import read_log
from benchlake.jobs.imports import import_paths
from tests.support.builders import add_suite
from tests.support.results import inspect_log, inspect_sample, lake_files, select, write_json


@pytest.fixture
def bring(cli, tmp_path):
    def write_and_import(log, *flags):
        path = write_json(tmp_path / f"{len(list(tmp_path.iterdir()))}.json", log)
        return cli("import", path, *flags, "--format", "json")

    return write_and_import


def test_errored_samples_stay_in_the_denominator(bring):
    values = ["C"] * 80 + ["I"] * 10 + [None] * 10
    outcome = bring(inspect_log([inspect_sample(n, value) for n, value in enumerate(values)], 80 / 90))
    (row,) = outcome.json
    assert (row["n"], row["n_correct"], row["rate"]) == (100, 80, 0.8)
    assert row["marks"] == "10 failed generations; imported verdicts; headline mismatch"
    assert "0.888889, but its rows give 0.8" in outcome.err


def test_epochs_are_trials_and_partial_credit_is_a_half(bring):
    scores = {(1, 1): "C", (1, 2): "P", (2, 1): "I", (2, 2): "I"}
    samples = [inspect_sample(n, value, epoch=epoch) for (n, epoch), value in scores.items()]
    outcome = bring(inspect_log(samples, 0.5, reducer="max"))
    assert [(row["n"], row["n_correct"], row["rate"]) for row in outcome.json] == [(2, None, 0.375)]
    assert "mismatch" not in outcome.err


def test_each_scorer_is_a_run_and_two_of_them_cannot_be_compared(bring, cli):
    log = inspect_log([inspect_sample(1, {"match": "C", "judge": {"tone": 0.25, "words": 40}})], 1.0)
    assert [(row["run_name"], row["rate"]) for row in bring(log, "--name", "a").json] == [
        ("a", 1.0),
        ("a.judge.tone", 0.25),
    ]
    assert cli("compare", "a", "a.judge.tone").code == 2
    assert "Did you mean 'match'" in bring(log, "--metric", "mach").err


def test_a_log_that_was_cut_short_keeps_its_declared_cases_and_gets_no_rate(bring):
    (row,) = bring(inspect_log([inspect_sample(1, "C")], None, status="error", ids=[1, 2, 3])).json
    assert (row["n"], row["rate"]) == (3, None)


def test_logs_pair_by_content_when_their_ids_are_shuffled(bring, cli):
    bring(
        inspect_log([inspect_sample(1, "C", question="Sky?"), inspect_sample(2, "I", question="Sea?")], 0.5)
    )
    shuffled = [inspect_sample(1, "I", question="Sea?"), inspect_sample(2, "C", question="Sky?")]
    bring(inspect_log(shuffled, 0.5, model="acme/two"))
    paired = cli("compare", "one.quiz", "two.quiz", "--format", "json").json
    assert (paired["both"], paired["neither"]) == (1, 1)


def test_unequal_coverage_is_named_and_inherits_the_disclosure_level(bring, workspace):
    bring(inspect_log([inspect_sample(1, "C")], 1.0), "--disclosure", "outputs")
    outcome = bring(inspect_log([inspect_sample(1, "C"), inspect_sample(2, "C")], 1.0, model="acme/two"))
    assert "unequal coverage: its suite, 'quiz-2', shares 1 of its 2 cases" in outcome.err
    assert "Next: benchlake compare one.quiz two.quiz-2 --overlap" in outcome.err
    assert {suite["disclosure"] for suite in select(workspace, "suites")} == {"outputs"}


def test_a_scorer_or_a_suite_of_the_users_recomputes_the_verdicts(bring, workspace):
    (row,) = bring(inspect_log([inspect_sample(1, "I")], 0.0), "--scorer", "exact").json
    assert (row["rate"], row["marks"]) == (1.0, None)
    add_suite(workspace, "own", 2)
    log = inspect_log([inspect_sample(9, "C", question="Question 1 of own")], 1.0)
    (row,) = bring(log, "--suite", "own").json
    assert (row["suite"], row["rate"], row["marks"]) == ("own", 0.0, "1 of 2 cases")


def test_keys_and_home_folders_in_a_log_stay_out_of_the_lake(bring, workspace):
    error = {"message": "RateLimitError at /Users/ada/run.py with sk-0123456789abcdefghij"}
    arguments = {"api_key": "hunter2", "base_url": "https://ada:hunter2@example.invalid/v1"}
    log = inspect_log(
        [inspect_sample(1, None, error=error), inspect_sample(2, "C")], 1.0, model="hf//home/ada/tuned"
    )
    log["eval"]["model_args"] = arguments
    bring(log)
    assert select(workspace, "runs")[0]["model"] == "tuned"
    assert select(workspace, "outputs")[0]["error"] == "RateLimitError at ~/run.py with [removed]"
    assert not any(b"hunter2" in data for data in lake_files(workspace).values())


def write_zstandard_archive(path, members):
    """Store each member as two frames, then mark it as method 93 with its real size and checksum."""
    texts = {name: json.dumps(value).encode() for name, value in members.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, zstandard.compress(text[:20]) + zstandard.compress(text[20:]))
    data, at = bytearray(path.read_bytes()), 0
    for text in texts.values():
        at = data.index(b"PK\x01\x02", at + 1)
        struct.pack_into("<H", data, at + 10, 93)
        struct.pack_into("<I", data, at + 16, zlib.crc32(text))
        struct.pack_into("<I", data, at + 24, len(text))
    path.write_bytes(data)


def test_a_zstandard_archive_in_several_frames_is_the_same_run_as_its_json_twin(workspace, cli, tmp_path):
    log = inspect_log([inspect_sample(1, "C")], 1.0)
    members = {"header.json": {**log, "samples": None}, "samples/1_epoch_1.json": log["samples"][0]}
    write_zstandard_archive(archive := tmp_path / "log.eval", members)
    first, second = import_paths(workspace, [archive, write_json(tmp_path / "log.json", log)])
    assert (first.is_new, second.is_new, second.run_id) == (True, False, first.run_id)
    archive.write_bytes(archive.read_bytes()[:-30])
    assert "damaged or incomplete" in cli("import", archive).err


def test_a_large_log_is_streamed(tmp_path):
    samples = [inspect_sample(n, "C", events=["x" * 200_000]) for n in range(200)]
    path = write_json(tmp_path / "large.json", inspect_log(samples, 1.0))
    tracemalloc.start()
    log = read_log(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(log.samples) == 200
    assert peak < path.stat().st_size / 4


def test_a_log_of_the_wrong_shape_gives_a_message(bring):
    outcome = bring(inspect_log([{"id": 1}], 1.0))
    assert (outcome.code, "is not an Inspect log: it has no 'input'" in outcome.err) == (2, True)


def test_another_call_format_makes_another_run(bring, workspace):
    log = inspect_log([{**inspect_sample(1, "C"), "target": "[]"}], 1.0)
    for call_format in ("json", "hermes", "hermes"):
        assert bring(log, "--scorer", "tool-calls", "--call-format", call_format).code == 0
    assert len(select(workspace, "runs")) == 2
