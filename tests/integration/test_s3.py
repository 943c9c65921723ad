import json

import fsspec
import pytest

from benchlake.jobs.init import init_workspace
from benchlake.warehouse.context import Context
from tests.support.lakes import files_of
from tests.support.scripted_server import Reply, ScriptedServer
from tests.support.seaweedfs import KEY, SECRET, seaweedfs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as url, pytest.MonkeyPatch.context() as patch:
        settings = {"ENDPOINT_URL": url, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
        for name, value in {
            **settings,
            "EC2_METADATA_DISABLED": "true",
            "DEFAULT_REGION": "us-east-1",
        }.items():
            patch.setenv(f"AWS_{name}", value)
        patch.setenv("NO_PROXY", "127.0.0.1")
        filesystem = fsspec.filesystem("s3", use_listings_cache=False)
        for bucket in ("public", "private"):
            filesystem.mkdir(bucket)
        yield filesystem


@pytest.fixture
def workspace(s3, tmp_path):
    root = tmp_path / "workspace"
    root.mkdir()
    (root / "benchlake.toml").write_text(
        f'lake = "s3://public/{root.parent.name}"\n'
        f'private = "s3://private/{root.parent.name}"\n[site]\nsql = false\n'
    )
    return init_workspace(root)


@pytest.fixture
def filled(cli, tmp_path):
    def write(name, rows):
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / name

    cases = write("cases.jsonl", [{"id": f"zzID{n}", "input": str(n), "target": str(n)} for n in range(6)])
    assert cli("suite", "add", "echo", cases, "--disclosure", "sealed").code == 0
    predictions = write("old.jsonl", [{"id": f"zzID{n}", "output": "0"} for n in range(6)])
    assert cli("import", predictions, "--suite", "echo").code == 0
    with ScriptedServer(lambda call: Reply(call.text)) as server:
        flags = ["--endpoint", server.url, "--name", "new", "--shard-size", "2"]
        assert cli("run", "scripted", "--suite", "echo", *flags).code == 0


def test_every_command_works_on_a_bucket(workspace, cli, s3, filled, tmp_path):
    assert cli("compare", "old", "new", "--format", "json").json["candidate_only"] == 5
    query = "select min(source_id) as id from cases"
    assert cli("sql", query, "--format", "json").json == [{"id": None}]
    assert cli("sql", query, "--format", "json", "--private").json == [{"id": "zzID0"}]
    commands = [
        ["suite", "show", "echo"],
        ["show", "new"],
        ["rescore"],
        ["remove", "old"],
        ["restore", "old"],
    ]
    commands += [["leaderboard"], ["build"], ["export", tmp_path / "bundle"], ["verify", tmp_path / "bundle"]]
    for command in [*commands, ["purge", "old", "--yes"]]:
        assert (outcome := cli(*command)).code == 0, (command, outcome.err)
    assert cli("verify", "--format", "json").json == []
    assert [row["run_name"] for row in cli("runs", "--format", "json").json] == ["new"]
    assert files_of(workspace.root / "lake") == {}
    assert len(s3.glob(f"private/{tmp_path.name}/*/*.parquet")) == 3


def test_a_reader_with_only_the_public_bucket_gets_the_same_figures(workspace, cli, filled, tmp_path):
    (reader := tmp_path / "reader").mkdir()
    (reader / "benchlake.toml").write_text(f'lake = "{workspace.config.lake}"\n')
    assert cli("-C", reader, "runs", "--format", "json").json == cli("runs", "--format", "json").json
    assert {row["status"] for row in cli("-C", reader, "verify", "--format", "json").json} == {
        "not checkable here"
    }


def test_a_replaced_object_is_named(workspace, cli, s3, filled):
    file = Context.open(workspace.root).lake.entries("run")[0].file("verdicts")
    s3.pipe_file(f"{workspace.config.lake}/{file.path}", b"x" * file.size)
    outcome = cli("runs", "--format", "json")
    assert [row["rate"] for row in outcome.json] == [None, 1]
    assert file.path in outcome.err


def test_a_missing_bucket_is_one_clear_message(workspace, cli):
    (workspace.root / "benchlake.toml").write_text('lake = "s3://absent/lake"\n')
    outcome = cli("runs")
    assert outcome.code == 2
    assert "s3://absent/lake" in outcome.err
