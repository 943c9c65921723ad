import os
import socket
import subprocess
import sys

import psutil
import pytest

from benchlake.runners.speed.memory import MemoryWatch, least_weights_bytes
from benchlake.runners.speed.processes import find_server

HOLDER = "import sys; held = b'x' * 200 * 2**20; print(flush=True); sys.stdin.read()"
PARENT = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {HOLDER!r}])"


@pytest.fixture(scope="module")
def family():
    """A small process whose child holds 200 MiB."""
    with subprocess.Popen(
        [sys.executable, "-c", PARENT], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        yield parent.pid


def test_memory_includes_children(family):
    with MemoryWatch(family) as watch:
        assert 200 < watch.take_peaks().rss_mib < 260


def test_gpu_memory_is_that_of_the_family_alone(family, tmp_path, monkeypatch):
    child = psutil.Process(family).children()[0].pid
    (program := tmp_path / "nvidia-smi").write_text(
        f"#!/bin/sh\necho {child}, 3000; echo 1, 999; echo {family}, [N/A]"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with MemoryWatch(family) as watch:
        assert watch.take_peaks().gpu_mib == 3000


def test_with_no_process_memory_is_unknown():
    with MemoryWatch(None) as watch:
        assert watch.take_peaks() == (None, None)


def test_a_server_is_found_from_its_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert find_server(port).pid == os.getpid()
    assert find_server(port).pid is None


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("google/gemma-3-12b", 12e9),
        ("qwen2.5:0.5b", 0.5e9),
        ("SmolLM2-135M-Instruct", 135e6),
        ("model-4bit", None),
    ],
)
def test_a_name_hints_at_the_least_that_weights_can_be(name, parameters):
    assert least_weights_bytes(name) == (parameters and parameters / 4)
