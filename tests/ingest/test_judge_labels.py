import pytest

from benchlake.errors import BenchlakeError
from benchlake.ingest.judge_labels import read_labels

OUTPUTS = {(case_id, trial) for case_id in "ab" for trial in (0, 1)}


def test_labels_survive_a_trip_through_pandas_or_a_text_editor(tmp_path):
    (path := tmp_path / "labels.csv").write_text("id, trial, label\na, 0.0, Pass\na, 1.0, \nb, 1.0, 0.0\n")
    assert read_labels(path, OUTPUTS) == {("a", 0): 1, ("b", 1): 0}


def test_a_run_with_trials_needs_each_labels_trial(tmp_path):
    (path := tmp_path / "labels.csv").write_text("id,label\na,pass\n")
    with pytest.raises(BenchlakeError, match="line 2: the run has several trials"):
        read_labels(path, OUTPUTS)
