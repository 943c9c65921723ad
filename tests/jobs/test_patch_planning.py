import pytest

from benchlake.errors import BenchlakeError
from benchlake.jobs.patch.planning import PatchOptions, choose_splits, trained_on
from tests.support.builders import add_suite


def test_the_control_takes_no_examples_from_a_split_more_private_than_the_target(workspace):
    add_suite(workspace, "task/train", disclosure="sealed")
    add_suite(workspace, "task/validation", disclosure="outputs")
    add_suite(workspace, "task/held-out", disclosure="sealed")
    with pytest.raises(BenchlakeError, match="more private than task/validation"):
        choose_splits(workspace, "task/validation", PatchOptions())
    assert choose_splits(workspace, "task", PatchOptions()).train.name == "task/train"


def test_leakage_is_sought_in_the_suite_that_the_recipe_names(workspace, capsys):
    usual, other = add_suite(workspace, "task/train"), add_suite(workspace, "other/train")
    assert trained_on(workspace, {"train_suite_sha256": other.sha256}, usual).name == "other/train"
    assert trained_on(workspace, {}, usual).name == "task/train"
    assert trained_on(workspace, {"train_suite_sha256": "0" * 64}, usual).name == "task/train"
    assert "this lake lacks" in capsys.readouterr().err
