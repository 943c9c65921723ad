"""A process's first step is as exact as its later ones."""

import os
import subprocess
import sys

import pytest

# Unguarded, about one process in 400 differs, so many are forked from one that only imported the loader.
SCRIPT = """
import os
import numpy as np
import torch
import benchlake.runners.local.loading

angles, n_differing = torch.from_numpy(np.linspace(0, 300, 2**15, dtype="float32")), 0
for _ in range(1500):
    if not (child := os.fork()):
        torch.set_num_threads(8)
        torch.ones(2**19).add_(1)  # Starts the threads.
        os._exit(not torch.equal(angles.cos(), angles.cos()))
    n_differing += os.waitpid(child, 0)[1] != 0
print(n_differing)
"""


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_first_cosine_on_several_threads_equals_the_second():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=600)
    assert done.stdout.strip() == "0", done.stderr
