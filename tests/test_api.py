import json

import pytest

import benchlake
from tests.support.scripted_server import Reply, ScriptedServer


def test_a_program_goes_from_cases_to_a_site(tmp_path):
    def write(name, rows):
        (path := tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return path

    workspace = benchlake.Workspace.init(tmp_path / "evals")
    cases = [{"id": str(n), "input": str(n), "target": str(n)} for n in range(8)]
    assert workspace.add_suite("echo", write("cases.jsonl", cases)) == ["echo"]
    predictions = write("old.jsonl", [{"id": str(n), "output": "0"} for n in range(8)])
    (old,) = workspace.import_runs(predictions, suite="echo", name="old")
    with ScriptedServer(lambda call: Reply(call.text)) as server:
        new = workspace.run("scripted", "echo", endpoint=server.url, name="new")
    assert (old.n_correct, new.n_correct) == (1, 8)

    comparison = workspace.compare("old", "new")
    assert (comparison.candidate_only, comparison.difference, comparison.verdict) == (7, 0.875, "better")
    frame = workspace.query("select count(*) as n from outcomes where run_name = ? and correct", ["new"])
    assert frame.to_dicts() == [{"n": 8}]
    (workspace.root / "benchlake.toml").write_text("[site]\nsql = false\n")
    assert "new" in (workspace.build() / "index.html").read_text()


def test_bad_input_raises_the_one_error(tmp_path):
    with pytest.raises(benchlake.BenchlakeError, match="not a workspace"):
        benchlake.Workspace(tmp_path)
