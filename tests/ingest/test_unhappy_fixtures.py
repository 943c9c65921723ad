import json
from collections import Counter

import pytest

from benchlake.benchmarks.unhappy import pinned_prompt
from benchlake.errors import BenchlakeError
from benchlake.ingest import unhappy_fixtures
from benchlake.scoring.verdict import Output
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import store_run
from benchlake.warehouse.evidence.suites import load_suite, store_suite

FIXTURE = """USER: open the map: the old one
ELEMENT: [0] file|1,2|north.png|image
ELEMENT: [1] file|1,9|south.png|image
EXPECT_INTENT: clarify
EXPECT_CLARIFY_TOPIC: which map
REASON: two maps
"""


def load(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return unhappy_fixtures.load("u", str(folder / "fixtures"), None)[0]


@pytest.mark.parametrize("text", [FIXTURE, FIXTURE.replace("\n", "\r\n").encode("utf-16")])
def test_a_fixture_becomes_a_case_under_the_prompt_beside_its_folder(tmp_path, text):
    files = {
        "fixtures/a/map.txt": text,
        "fixtures/notes.txt": "Notes.",
        unhappy_fixtures.PROMPT_FILE: "Be pace.",
    }
    (case,) = load(tmp_path, files).cases
    assert unhappy_fixtures.detect(tmp_path)
    assert (case.id, case.target) == ("map", {"intent": "clarify", "topic": "which map"})
    assert [message["content"] for message in case.messages] == [
        "Be pace.",
        "on-screen elements:\n[0] file|1,2|north.png|image\n[1] file|1,9|south.png|image\n\n"
        "user said: open the map: the old one",
    ]


def test_without_the_public_prompt_the_built_in_one_is_pinned_and_that_is_said(tmp_path, capsys):
    suite = load(tmp_path, {f"fixtures/{name}/x.txt": "USER: hi\nEXPECT_INTENT: answer" for name in "ab"})
    assert [case.id for case in suite.cases] == ["a/x", "b/x"]
    assert [message["content"] for message in suite.cases[0].messages] == [pinned_prompt(), "user said: hi"]
    assert "do not compare" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIXTURE.replace("_TOPIC", "_TOPICS"), "line 5.*Did you mean 'EXPECT_CLARIFY_TOPIC'"),
        (FIXTURE.replace(": clarify", ": clarfy"), "line 4.*Did you mean 'clarify'"),
        (FIXTURE + "USER: again", "line 7: USER is repeated"),
        ("USER: hi", "no EXPECT_INTENT"),
    ],
)
def test_a_broken_fixture_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(BenchlakeError, match=message):
        load(tmp_path, {"fixtures/x.txt": text})


def test_the_published_counts_give_the_published_unweighted_mean(workspace, shared_data):
    source = shared_data / "slm-leaderboard" / "unhappy" / "fixtures"
    stored = store_suite(workspace, unhappy_fixtures.load("public", str(source), None)[0])
    cases = load_suite(workspace, stored).cases
    assert Counter(case.scenario for case in cases) == {
        "ambiguous": 40,
        "out_of_scope": 60,
        "destructive": 30,
    }
    left, outputs = {"ambiguous": 11, "out_of_scope": 51, "destructive": 24}, []
    for case in cases:
        left[case.scenario] -= 1
        right = json.dumps({**case.target, "spokenText": case.target.get("topic")})
        outputs.append(Output(case.id, right if left[case.scenario] >= 0 else "{}"))
    store_run(workspace, stored, RunSpec("all", Provenance("predictions")), outputs)
    two_classes = [
        output for output, case in zip(outputs, cases, strict=True) if case.scenario != "ambiguous"
    ]
    ids = [output.case_id for output in two_classes]
    store_run(workspace, stored, RunSpec("part", Provenance("predictions")), two_classes, ids)
    with workspace.warehouse() as warehouse:
        whole, part = warehouse.select("unhappy_scores")
    assert (whole["average"], part["average"]) == (pytest.approx(0.641667, abs=1e-6), None)
