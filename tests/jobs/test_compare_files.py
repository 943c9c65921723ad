import gzip
import json
import shlex
import tempfile
from pathlib import Path

import pytest

from benchlake.cli.main import run_command

GOLD = [
    {"id": f"q{n}", "input": f"Which pet is number {n}?", "target": "cat" if n else "dog"} for n in range(4)
]
PEERS = Path(__file__).parents[1] / "ingest/fixtures/peers"


def write(name, rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(map(json.dumps, rows)))


def answers(outputs, key="output"):
    return [{"id": f"q{n}", key: output} for n, output in enumerate(outputs)]


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write("gold.jsonl", GOLD)
    write("old.jsonl", answers(["cat"] * 4))
    write("new.jsonl", answers(["dog", "cat", "cat", "cat"]))

    def invoke(arguments):
        """The result, or None after a refusal, and what went to standard error. Nothing may be left."""
        before = set(tmp_path.rglob("*"))
        code = run_command(["compare", *shlex.split(arguments), "--format", "json"])
        out, err = capsys.readouterr()
        assert (set(tmp_path.rglob("*")), code) == (before, 0 if out else 2)
        return json.loads(out or "null"), err

    return invoke


def test_two_files_are_compared_with_no_workspace(compare):
    found, _ = compare("old.jsonl new.jsonl --cases gold.jsonl --scorer label --metric macro_f1 --margin 1")
    assert (found["baseline"], found["candidate"], found["margin"]) == ("old", "new", 0.01)
    assert found["difference"] == pytest.approx(1 - 3 / 7)


def test_files_with_one_name_and_other_shapes(compare):
    write("a/run.jsonl", answers(["dog"] * 4, "said"))
    write("b/run.jsonl", [{"input": case["input"], "output": "cat"} for case in GOLD[::-1]])
    found, _ = compare("a/run.jsonl b/run.jsonl --cases gold.jsonl --map output=said")
    assert (found["baseline"], found["candidate"], found["difference"]) == ("a/run", "b/run", 0.5)


def test_the_advice_can_be_run_as_it_is_printed(compare):
    write("gold.jsonl", [{**case, "target": {"pet": 1}} for case in GOLD])
    write("old.jsonl", [{"output": '{"pet": 1}'}] * 4)
    write("my new.jsonl", [{"output": '```json\n{"pet": 1}\n```'}] * 4)
    assert "--by-position" in compare("old.jsonl 'my new.jsonl' --cases gold.jsonl")[1]
    found, advice = compare("old.jsonl 'my new.jsonl' --cases gold.jsonl --by-position")
    mended, _ = compare(advice.partition("benchlake compare ")[2].splitlines()[0])
    assert (found["difference"], mended["difference"]) == (-1, 0)


@pytest.mark.parametrize(("n_rows", "n"), [(2, 2), (3, 4)])
def test_of_a_file_with_splits_only_the_one_that_was_answered_counts(compare, n_rows, n):
    write("gold.jsonl", [{**case, "split": "test" if n < 2 else "train"} for n, case in enumerate(GOLD)])
    write("old.jsonl", answers(["cat"] * n_rows))
    assert compare("old.jsonl old.jsonl --cases gold.jsonl --missing-as-wrong")[0]["n"] == n


def test_a_log_is_scored_against_the_cases_and_not_by_its_own_verdicts(compare):
    rows = [
        json.loads(line)
        for line in gzip.decompress((PEERS / "promptfoo/results.jsonl.gz").read_bytes()).splitlines()
    ]
    rows = [row for row in rows if row["promptIdx"] == 0]
    write("results.jsonl", rows)
    write("gold.jsonl", [{"input": row["prompt"]["raw"], "target": "never said"} for row in rows])
    write("new.jsonl", [{"input": row["prompt"]["raw"], "output": "never said"} for row in rows])
    found, err = compare("results.jsonl new.jsonl --cases gold.jsonl --scorer exact")
    assert found, err
    assert (found["n"], found["difference"]) == (len(rows), 1)


def test_a_log_with_two_filters_is_one_side(compare):
    path = min(PEERS.glob("lm-eval/*/samples_sums*"))
    docs = {row["doc_id"]: row["doc"] for row in map(json.loads, path.read_text().splitlines())}
    write("gold.jsonl", docs.values())
    write("new.jsonl", [{"input": doc["question"], "output": doc["answer"]} for doc in docs.values()])
    assert compare(f"{shlex.quote(str(path))} new.jsonl --cases gold.jsonl")[0]["n"] == len(docs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--cases FILE"),
        ("--cases gold.jsonl --scorer judge", "needs a workspace"),
        ("--cases gold.jsonl --scorer mine:score", "needs a workspace"),
        ("--cases gold.jsonl --map output=said", "not in 'old.jsonl'"),
        ("--cases gold.jsonl --overlap", "Leave out --overlap"),
    ],
)
def test_a_refusal_says_what_to_do(compare, arguments, message):
    found, err = compare(f"old.jsonl new.jsonl {arguments}")
    assert found is None
    assert message in err
