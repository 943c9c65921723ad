import pytest

from benchlake.errors import BenchlakeError
from benchlake.jobs.bundle.manifest import Manifest, hash_files
from benchlake.jobs.bundle.verify import check_hashes
from benchlake.text import read_text
from tests.support.builders import add_run, add_suite
from tests.support.lakes import files_of

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1234\n"


@pytest.mark.parametrize("tracked", ["**/*.parquet", "outputs/*", "records/*", "format.json"])
def test_pointers_in_a_lake_stop_every_command_with_the_remedy(workspace, cli, tracked):
    add_run(workspace, add_suite(workspace, n=2), "a", [1, 0])
    lake = workspace.root / "lake"
    real = {path: path.read_bytes() for path in lake.glob(tracked)}
    for path in real:
        path.write_text(POINTER)
    before = files_of(lake)
    commands = "build, runs, suite list, show a, compare a a, leaderboard, export out, rescore, remove a"
    for command in [*commands.split(", "), "verify"]:
        outcome = cli(*command.split())
        assert outcome.code == (1 if command == "verify" and tracked != "format.json" else 2), command
        assert "is a Git LFS pointer" in outcome.out + outcome.err
        assert "git lfs pull" in outcome.out + outcome.err
    assert files_of(lake) == before
    assert not (workspace.root / "site").exists()
    for path, data in real.items():
        path.write_bytes(data)
    assert cli("verify").code == 0


def test_a_pointer_in_place_of_an_input_file_is_named(tmp_path, cli):
    for name in ("cases.csv", "cases.parquet"):
        (tmp_path / name).write_text(POINTER)
        assert "is a Git LFS pointer" in cli("suite", "add", "quiz", tmp_path / name).err
    with pytest.raises(BenchlakeError, match="is a Git LFS pointer"):
        read_text(tmp_path / "cases.csv")


def test_a_pointer_in_a_bundle_is_named(tmp_path):
    (tmp_path / "benchlake.duckdb").write_text("real")
    manifest = Manifest("1", [], {}, [], hash_files(tmp_path))
    (tmp_path / "benchlake.duckdb").write_text(POINTER)
    (finding,) = check_hashes(tmp_path, manifest)
    assert finding.is_failure
    assert "git lfs pull" in finding.detail
