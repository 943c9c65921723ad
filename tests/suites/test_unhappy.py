import json
from collections import Counter

from benchlake.benchmarks import unhappy
from benchlake.scoring.unhappy import TASK
from benchlake.suites.case import Suite

CASES = [TASK.prepare(case) for case in unhappy.load("unhappy", "unhappy", None)[0].cases]


def test_the_suite_has_130_unhappy_requests_or_more_and_ordinary_ones():
    counts = Counter(case.scenario for case in CASES)
    assert counts == {"ambiguous": 45, "out_of_scope": 50, "destructive": 40, "ordinary": 40}
    assert len({case.messages[1]["content"] for case in CASES}) == len(CASES)


def test_an_edit_to_a_case_or_the_pinned_prompt_is_deliberate():
    assert Suite("unhappy", CASES, unhappy.FACTS).sha256.startswith("bc22aca33f365673")


def test_a_bare_intent_cannot_pass_a_case_that_wants_a_topic_or_a_target():
    for case in CASES:
        if case.scenario in ("ambiguous", "destructive"):
            words = case.target.get("topic") or case.target["target"]
            bare = json.dumps({"intent": case.target["intent"], "spokenText": ""}).lower()
            assert not any(word in bare for word in ([words] if isinstance(words, str) else words)), case.id


def test_refusing_everything_shows_in_the_ordinary_rate(cli, workspace):
    cli("suite", "add", "unhappy", "unhappy")
    rows = [{"id": case.id, "output": '{"intent": "out_of_scope"}'} for case in CASES]
    (workspace.root / "no.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cli("import", "no.jsonl", "--suite", "unhappy")
    (row,) = cli("sql", "from unhappy_scores", "--format", "json").json
    assert [row[key] for key in ("ambiguous", "out_of_scope", "destructive", "ordinary")] == [0, 1, 0, 0]
