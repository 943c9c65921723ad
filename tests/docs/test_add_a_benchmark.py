"""The architecture page's benchmark, registered with one line and used as a built-in one is."""

import re

from benchlake import benchmarks
from tests.support.built_site import configure
from tests.support.manual import DOCS
from tests.support.scripted_server import Reply, ScriptedServer


def adds_small_numbers(call):
    term = re.match(r"(\d) \+", call.messages[-1]["content"])
    return Reply(str(2 * int(term[1])) if term else "many")


def test_a_benchmark_is_one_module_and_one_line(workspace, cli, tmp_path, monkeypatch):
    section = (DOCS / "architecture.md").read_text("utf-8").partition("## Add a benchmark")[2]
    (tmp_path / "sums.py").write_text(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(benchmarks.MODULES, "sums", "sums")
    board = 'name = "maths"\nsuites = { sums = 1 }\nspeed_weight = 0\ncost_weight = 0'
    configure(workspace, f"[site]\nsql = false\n[[board]]\n{board}")

    assert cli("suite", "add", "addition", "sums").code == 0
    with ScriptedServer(adds_small_numbers) as server:
        bench = ("bench", "adder", "--endpoint", server.url, "--board", "maths", "--format", "json")
        assert "4 cases of addition" in cli(*bench, "--quick", "--dry-run").err
        (row,) = cli(*bench).json
    # All 4 small sums and none of the 16 large ones: half by category, where a fifth of the cases is right.
    assert row["scores"] == [{"name": "sums", "value": 0.5}]
    assert cli("build").code == 0
    page = (workspace.root / "site/results/leaderboard/maths/index.html").read_text("utf-8")
    assert "Sums (%)" in page and "rates on small and large numbers" in page
