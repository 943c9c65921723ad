"""The ways in which a local run saves memory."""

import pytest
import torch

from benchlake.runners.local import budget
from benchlake.runners.local.unused_imports import deferring_unused_imports


def test_reserving_more_than_the_machine_has_is_running_out_of_memory():
    with pytest.raises(MemoryError):
        budget.reserve(torch.empty(0), 2**58)


def test_a_deferred_import_happens_at_the_first_call():
    real = pytest.importorskip("scipy.optimize")
    with deferring_unused_imports():
        from scipy.optimize import linear_sum_assignment
    assert linear_sum_assignment is not real.linear_sum_assignment
    assert linear_sum_assignment([[2, 1], [1, 2]])[1].tolist() == [1, 0]
