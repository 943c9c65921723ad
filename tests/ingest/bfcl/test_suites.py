import shutil
import subprocess
from pathlib import Path

import pytest

from benchlake.errors import BenchlakeError
from benchlake.ingest.bfcl import suites, wheel
from tests.support.bfcl_files import CATEGORIES, write_data


def load(source):
    return suites.load("bfcl", str(source), None)[0]


def test_a_folder_gives_the_same_suite_gzipped_or_not(tmp_path):
    plain, packed = load(write_data(tmp_path / "a")), load(write_data(tmp_path / "b", suffix=".json.gz"))
    assert (plain.sha256, plain.facts) == (packed.sha256, packed.facts)
    assert {case.scenario for case in plain.cases} == set(CATEGORIES)
    assert suites.detect(tmp_path / "a") and not suites.detect(tmp_path)


def test_v3_keeps_its_own_category_names(tmp_path):
    suite = load(write_data(tmp_path, {"simple_java": 1}, "v3"))
    assert (suite.cases[0].scenario, suite.facts.details["version"]) == ("java", "v3")


@pytest.mark.parametrize(
    ("file", "edit", "message"),
    [
        ("BFCL_v4_parallel.json", lambda text: text.replace('"Does it."', "NaN"), "line 1.*NaN"),
        ("BFCL_v4_parallel.json", lambda text: text[:-9], "parallel.json, line 2"),
        (
            "BFCL_v4_parallel.json",
            lambda text: text.replace('"parallel_1"', '"parallel_0"'),
            "line 2.*repeated",
        ),
        ("BFCL_v4_parallel.json", lambda text: text.split("\n")[0], "lacks the question.*parallel_1"),
        ("BFCL_v4_parallel.json", lambda text: text.replace('"role"', '"part"'), "line 1: question must"),
        (
            "possible_answer/BFCL_v4_parallel.json",
            lambda text: text.split("\n")[0],
            "no answer for 'parallel_0'",
        ),
    ],
)
def test_broken_data_is_refused_with_its_place(tmp_path, file, edit, message):
    path = write_data(tmp_path, {"parallel": 2}) / file
    path.write_text(edit(path.read_text()))
    with pytest.raises(BenchlakeError, match=message):
        load(tmp_path)


def test_questions_without_answers_and_mixed_versions_are_refused(tmp_path):
    shutil.rmtree(write_data(tmp_path) / "possible_answer")
    with pytest.raises(BenchlakeError, match="has no answers"):
        load(tmp_path)
    with pytest.raises(BenchlakeError, match="one BFCL version"):
        load(write_data(tmp_path, version="v3"))


def test_a_download_with_another_hash_is_refused_and_not_cached(tmp_path, monkeypatch):
    def download(command, cwd, **options):
        (Path(cwd) / wheel.FILE_NAME).write_bytes(b"another file")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", download)
    with pytest.raises(BenchlakeError, match="not the pinned wheel"):
        load("bfcl")
    assert list((tmp_path / "benchlake").iterdir()) == []


def test_with_no_package_index_the_message_says_how_to_bring_the_data(tmp_path, monkeypatch):
    def fail(command, **options):
        raise subprocess.CalledProcessError(1, command)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", fail)
    with pytest.raises(BenchlakeError, match="give a folder of BFCL data"):
        load("bfcl")


@pytest.mark.slow
def test_the_pinned_wheel_holds_the_public_v4_data_and_is_fetched_once(tmp_path, monkeypatch, shared_data):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    suite = load("bfcl")
    monkeypatch.delattr(subprocess, "run")
    assert len(suite.cases) == 3641
    assert suite.sha256 == load(shared_data / "bfcl" / "v4").sha256 == load("bfcl").sha256
