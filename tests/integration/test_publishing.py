"""From a real run to a published page, with each command in a process of its own."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

from benchlake.scoring.verdict import Output
from benchlake.site.scaffold import PAGES_WORKFLOW_PATH
from benchlake.warehouse.evidence.suites import find_suite
from tests.support.browser import Visit, chromium
from tests.support.builders import add_run, add_suite
from tests.support.built_site import broken_links, configure, read_page
from tests.support.explorable import SEALED_OUTPUT, SECRET_GOLD, SECRET_REQUEST, add_outputs, add_withheld
from tests.support.scripted_server import Reply, ScriptedServer

pytestmark = pytest.mark.slow


def test_an_open_page_shows_a_run_that_lands_while_serve_is_up(workspace, cli):
    add_suite(workspace, n=4)
    configure(workspace, "[site]\nsql = false")
    serve = [sys.executable, "-m", "benchlake", "-C", workspace.root, "serve", "--port", "0"]
    with chromium() as browser, subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", process.stderr.readline())[0]
            article = Visit(browser, address).open("").locator("article")
            expect(article).to_contain_text("There are no runs yet")
            with ScriptedServer(lambda call: Reply("answer 1")) as model:
                ran = cli("run", "scripted", "--suite", "quiz", "--endpoint", model.url, "--name", "landed")
            assert ran.code == 0, ran.err
            expect(article).to_contain_text("landed scores 1/4 (25.00%)")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_the_pages_workflow_publishes_a_clone_without_its_private_files(workspace, cli, tmp_path):
    quiz = add_suite(workspace, n=4)
    add_run(workspace, quiz, "base", [1, 0, 0, 0])
    add_withheld(workspace)
    assert cli("init", "--github-pages").code == 0
    report = '[[report]]\ntitle = "Sealed"\nbaseline = "sealed-run"\ncandidate = "sealed-twin"'
    configure(workspace, f"[site]\nsql = false\n{report}")
    sealed = find_suite(workspace, "sealed-only")
    outputs = [Output(f"sealed-case-{n}", f'{{"code": "{SECRET_GOLD} {n}"}}') for n in range(3)]
    add_outputs(workspace, sealed, "sealed-twin", outputs)
    # With no index, pip only confirms that this copy of benchlake is installed.
    (workspace.root / "requirements.txt").write_text("--no-index\nbenchlake\n")
    clone = tmp_path / "clone"
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "Add results"], ["clone", ".", clone]):
        subprocess.run(["git", *words], cwd=workspace.root, check=True, capture_output=True)
    shutil.rmtree(workspace.root)

    steps = yaml.safe_load((clone / PAGES_WORKFLOW_PATH).read_text())["jobs"]["publish"]["steps"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for script in (step["run"] for step in steps if "run" in step):
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=clone,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{script}: {done.stdout}{done.stderr}"

    (site,) = (clone / step["with"]["path"] for step in steps if "upload-pages" in step.get("uses", ""))
    assert "1/4 (25.00%)" in read_page(site, "runs/base/").text
    assert "This run is on a sealed suite." in read_page(site, "runs/sealed-run/").text
    assert "sealed" not in read_page(site, "runs/base/").text
    assert "3/3 (100.00%)" in (site / "results/reports/sealed/report.html").read_text("utf-8")
    assert broken_links(site) == []
    published = b"".join(file.read_bytes() for file in site.rglob("*") if file.is_file())
    secrets = (SECRET_REQUEST, SECRET_GOLD, SEALED_OUTPUT, "sealed-case")
    assert [secret for secret in secrets if secret.encode() in published] == []
