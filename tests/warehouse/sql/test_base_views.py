import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint

from benchlake.errors import BenchlakeError
from benchlake.scoring.verdict import Output
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import load_outputs, store_run
from tests.support.builders import add_run, add_suite, case_id
from tests.support.lakes import rows

SPEC = RunSpec("a", Provenance("predictions"))


def test_a_rate_comes_with_its_wilson_interval(workspace):
    add_run(workspace, add_suite(workspace, n=16), "a", [1] * 13 + [0] * 3)
    (row,) = rows(workspace, "select n, n_correct, rate, ci_low, ci_high, family_ci_low from run_scores")
    assert row == pytest.approx((16, 13, 0.8125, 0.5699, 0.9341, None), abs=5e-5)


def test_families_widen_a_runs_interval_a_little_past_the_cluster_robust_one(workspace):
    random = np.random.default_rng(3)
    families = random.integers(0, 25, 300)
    scores = (random.random(300) < random.random(25)[families]).astype(int)
    add_run(
        workspace, add_suite(workspace, n=300, families=[f"f{f}" for f in families]), "a", scores.tolist()
    )
    fit = sm.OLS(scores, np.ones(300)).fit(cov_type="cluster", cov_kwds={"groups": families})
    effect = fit.bse[0] ** 2 / (scores.var() / 300)
    (row,) = rows(
        workspace, "select design_effect, ci_low, ci_high, family_ci_low, family_ci_high from run_scores"
    )
    assert effect < row[0] < 1.3 * effect
    assert row[1:] == pytest.approx(
        proportion_confint(scores.sum() / row[0], 300 / row[0], method="wilson") * 2
    )


def test_a_perfect_run_counts_each_family_once(workspace):
    suite = add_suite(workspace, n=12, families=list("abc") * 4, scenarios="x" * 12)
    add_run(workspace, suite, "a", [[1, 1]] * 12)
    for view in ("run_scores", "slices"):
        (row,) = rows(workspace, f"select ci_low, ci_high from {view}")
        assert row == pytest.approx(proportion_confint(3, 3, method="wilson"))


def test_n_counts_cases_and_trials_leave_n_correct_null(workspace):
    add_run(workspace, add_suite(workspace, n=2, scenarios="xy"), "a", [[1, 1, 0, 0], [1, 0, 0, 0]])
    assert rows(workspace, "select n, n_correct, rate from run_scores") == [(2, None, 0.375)]
    assert rows(workspace, "select value, n, n_correct, rate from slices") == [
        ("x", 1, None, 0.5),
        ("y", 1, None, 0.25),
    ]


def test_partial_credit_leaves_n_correct_null(workspace):
    add_run(workspace, add_suite(workspace, n=2, scorer="imported"), "a", [1, 0.5])
    assert rows(workspace, "select n_correct, rate, marks from run_scores") == [
        (None, 0.75, "imported verdicts")
    ]


def test_failed_and_missing_outputs_stay_in_the_denominator(workspace):
    outputs = [
        Output(case_id(0), "answer 0"),
        Output(case_id(1), "answer 1", finish_reason="length"),
        Output(case_id(2), None, fault="infrastructure"),
    ]
    store_run(workspace, add_suite(workspace, n=4), SPEC, outputs)
    marks = "1 infrastructure failure; 1 missing output; 1 truncated output"
    assert rows(workspace, "select n, rate, marks, false_action_rate from run_scores") == [
        (4, 0.25, marks, None)
    ]
    assert rows(workspace, "select correct, failure from outcomes order by case_id") == [
        (True, None),
        (False, "truncated"),
        (False, "infrastructure"),
        (False, "missing"),
    ]


def test_a_selection_is_marked_even_if_its_maker_forgets(workspace):
    add_run(workspace, add_suite(workspace, n=10), "a", [1, 0])
    assert rows(workspace, "select n, marks from run_scores") == [(2, "2 of 10 cases")]


def test_an_incomplete_run_has_no_rate(workspace):
    add_run(workspace, add_suite(workspace, n=2, scenarios="xy"), "a", [1, 1], is_complete=False)
    assert rows(workspace, "select rate, marks from run_scores") == [(None, "incomplete")]
    assert rows(workspace, "from slices") == []


def test_slices_go_by_scenario_and_by_tags_of_cases_and_outputs(workspace):
    suite = add_suite(workspace, n=3, scenarios="xxy", tags=[{"size": "s"}, {"size": "l"}, {}])
    tags = {"size": "ignored where the case has one", "host": "h"}
    outputs = [Output(case_id(index), "answer 0", tags=tags if index < 2 else {}) for index in range(3)]
    store_run(workspace, suite, SPEC, outputs)
    assert rows(workspace, "select dimension, value, n, n_correct from slices") == [
        ("scenario", "x", 2, 1),
        ("scenario", "y", 1, 0),
        ("host", "h", 2, 1),
        ("size", "l", 1, 0),
        ("size", "s", 1, 1),
    ]


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ([Output("other", "x")], "not one that the run declares"),
        ([Output(case_id(0), "x")] * 2, "two outputs"),
    ],
)
def test_outputs_must_fit_the_declared_cases(workspace, outputs, cause):
    with pytest.raises(BenchlakeError, match=cause):
        store_run(workspace, add_suite(workspace, n=1), SPEC, outputs)


def test_an_output_is_stored_untouched(workspace, cli):
    texts = [" a\r\n", "\0", "e\u0301", "", "half \ud83d"]
    run = store_run(
        workspace, add_suite(workspace, n=5), SPEC, [Output(case_id(i), t) for i, t in enumerate(texts)]
    )
    assert [output.text for output in load_outputs(workspace, run)] == [*texts[:4], "half \\ud83d"]
    assert cli("verify").code == 0
