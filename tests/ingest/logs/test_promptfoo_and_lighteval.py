"""Files that the tools wrote, on model-labelled questions.

promptfoo 0.126 ran the configuration beside its files against a scripted server, and reported 8 passes, 2
failures and 2 errors. lighteval 0.13 ran its dummy model, and reported 0.25 for each task. The `|` in its
file names became `_`, which Windows allows.
"""

import shutil
from pathlib import Path

import pytest

from tests.support.lakes import rows
from tests.support.results import write_lines

PEERS = Path(__file__).parents[1] / "fixtures" / "peers"


def scores(outcome):
    return {row["run_name"]: (row["n_correct"], row["n"]) for row in outcome.json}


@pytest.mark.parametrize(
    ("file", "suite"), [("results.json.gz", "capitals"), ("results.jsonl.gz", "results")]
)
def test_promptfoo_gives_a_run_for_each_provider_and_prompt(workspace, cli, file, suite):
    outcome = cli("import", PEERS / "promptfoo" / file, "--format", "json")
    expected = {"openai-chat-small": (1, 3), "large": (3, 3)}
    assert scores(outcome) == {f"{m}.prompt-{n}.{suite}": s for m, s in expected.items() for n in (1, 2)}
    assert "mismatch" not in outcome.err
    assert rows(workspace, "select count(*) from outputs where fault = 'generation'") == [(2,)]


def test_promptfoo_outputs_can_answer_a_suite_of_your_own(cli, tmp_path):
    golds = {"Australia": "Sydney", "Kenya": "Nairobi", "Norway": "Oslo"}
    cases = [{"question": name, "answer": gold} for name, gold in golds.items()]
    cli("suite", "add", "mine", write_lines(tmp_path / "a.jsonl", cases))
    outcome = cli("import", PEERS / "promptfoo/results.json.gz", "--suite", "mine", "--format", "json")
    assert set(scores(outcome).values()) == {(2, 3)}


def test_lighteval_gives_its_own_scores_from_a_folder_or_one_file(cli, tmp_path):
    outcome = cli("import", PEERS / "lighteval", "--format", "json")
    assert scores(outcome) == {"dummy.facts": (1, 4), "dummy.sums": (1, 4)}
    assert [row["reported_rate"] for row in outcome.json] == [0.25, 0.25]
    (details,) = (PEERS / "lighteval").rglob("details_sums*")
    assert "nothing changed" in cli("import", details).err
    assert "--model" in cli("import", shutil.copy(details, tmp_path)).err


def test_lighteval_prompts_match_the_cases_that_they_wrap(cli, tmp_path):
    golds = {"What is 6 times 7?": "42", "What is 9 minus 1?": "8", "What is 2 plus 3?": "5"}
    golds["What does a dummy model say?"] = "random baseline"
    cases = [{"id": n, "input": text, "target": gold} for n, (text, gold) in enumerate(golds.items())]
    cli("suite", "add", "mine", write_lines(tmp_path / "a.jsonl", cases), "--scorer", "exact")
    (details,) = (PEERS / "lighteval").rglob("details_sums*")
    assert scores(cli("import", details, "--suite", "mine", "--format", "json")) == {"dummy.mine": (1, 4)}
