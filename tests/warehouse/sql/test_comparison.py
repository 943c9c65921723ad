"""Two runs, case by case: the choice of test, its figures, and what is refused."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from benchlake.errors import BenchlakeError
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import store_run
from benchlake.warehouse.evidence.suites import store_suite
from tests.support.builders import add_run, add_suite


def add_pair(workspace, baseline, candidate, **suite):
    stored = add_suite(workspace, n=len(baseline), **suite)
    add_run(workspace, stored, "a", baseline)
    add_run(workspace, stored, "b", candidate)


def from_cells(both, candidate_only, baseline_only, neither):
    return (
        [1] * both + [0] * candidate_only + [1] * baseline_only + [0] * neither,
        [1] * both + [1] * candidate_only + [0] * baseline_only + [0] * neither,
    )


def select(workspace, macro, *arguments):
    with workspace.warehouse() as warehouse:
        return warehouse.select(macro, *(arguments or ("a", "b")))


def test_compare_gives_the_reference_reports_figures(workspace, cli):
    add_pair(workspace, *from_cells(583, 19, 80, 74))
    found = cli("compare", "a", "b", "--format", "json").json
    counts = [found[key] for key in ("n", "both", "candidate_only", "baseline_only", "neither", "net_cases")]
    assert counts == [756, 583, 19, 80, 74, -61]
    figures = [found[key] for key in ("difference", "ci_low", "ci_high", "retained")]
    assert figures == pytest.approx([-0.0807, -0.1071, -0.0563, 0.9080], abs=5e-5)
    assert found["p_value"] == pytest.approx(2.7028e-10, rel=2e-5)
    assert found["method"] == "McNemar mid-p, Tango interval"
    assert found["summary"].startswith("b is worse than a: −8.07 points on 756 cases")


def test_a_gap_within_noise_reads_as_no_detectable_difference_and_not_as_equal(workspace, cli):
    add_pair(workspace, *from_cells(599, 8, 3, 146))
    printed = cli("compare", "a", "b", "--margin", "0.5").out
    assert "no detectable difference" in printed
    assert "does not show that they are equal" in printed
    assert "At a margin of 0.5 points, b is no worse." in printed
    assert not cli("compare", "a", "b", "--margin", "0.2", "--format", "json").json["is_no_worse"]


def test_paired_names_each_cases_outcome(workspace):
    add_pair(workspace, *from_cells(1, 1, 1, 1))
    outcomes = [row["outcome"] for row in select(workspace, "paired")]
    assert outcomes == ["both", "candidate_only", "baseline_only", "neither"]


@pytest.mark.parametrize("n_families", [12, 40])
def test_families_take_the_cluster_robust_test_of_statsmodels_and_keep_the_counts(workspace, n_families):
    rng = np.random.default_rng(n_families)
    family = np.concatenate([np.arange(n_families), rng.integers(n_families, size=300)])
    baseline, candidate = (rng.random((2, len(family))) < rng.random((2, n_families))[:, family]).astype(int)
    add_pair(workspace, baseline.tolist(), candidate.tolist(), families=[f"f{each}" for each in family])
    fit = sm.OLS(candidate - baseline, np.ones(len(family))).fit(
        cov_type="cluster", cov_kwds={"groups": family}, use_t=True
    )
    found = select(workspace, "comparison").one()
    assert found["method"] == "cluster-robust t"
    assert [found["standard_error"], found["p_value"]] == pytest.approx([fit.bse[0], fit.pvalues[0]])
    assert [found["ci_low"], found["ci_high"]] == pytest.approx(fit.conf_int()[0])
    assert found["both"] == (baseline & candidate).sum()
    assert (found["caution"] is not None) == (n_families < 30)


def test_under_ten_families_the_test_is_the_exact_sign_flip_with_no_interval(workspace):
    rng = np.random.default_rng(0)
    baseline, candidate = (rng.random((2, 8, 12)) < [[[0.4]], [[0.6]]]).astype(int)
    families = [f"f{index // 12}" for index in range(96)]
    add_pair(workspace, baseline.ravel().tolist(), candidate.ravel().tolist(), families=families)
    exact = stats.permutation_test(((candidate - baseline).sum(axis=1),), np.sum, permutation_type="samples")
    found = select(workspace, "comparison").one()
    assert (found["method"], found["ci_low"], found["ci_high"]) == ("exact sign-flip", None, None)
    assert found["p_value"] == pytest.approx(exact.pvalue)


@pytest.mark.parametrize(("third", "p_value"), [(1, 2**-39), (0, 1)])
def test_families_with_no_variance_fall_back_on_the_sign_flip(workspace, third, p_value):
    add_pair(workspace, [1, 0, 0] * 40, [1, 0, third] * 40, families=[f"f{i // 3}" for i in range(120)])
    found = select(workspace, "comparison").one()
    assert (found["method"], found["p_value"], found["ci_low"]) == ("exact sign-flip", p_value, None)


def test_families_of_one_case_each_are_no_families(workspace):
    add_pair(workspace, *from_cells(10, 3, 3, 10), families=[f"f{index}" for index in range(26)])
    assert select(workspace, "comparison").one()["p_value"] == pytest.approx(0.84375)


@pytest.mark.parametrize("levels", [[0, 1], [0, 0.25, 0.5, 1]])
def test_trials_and_partial_credit_are_averaged_within_a_case_then_take_a_paired_t(workspace, levels):
    baseline, candidate = np.random.default_rng(1).choice(levels, (2, 40, 3 if len(levels) == 2 else 1))
    add_pair(workspace, baseline.tolist(), candidate.tolist(), scorer="imported")
    expected = stats.ttest_rel(candidate.mean(axis=1), baseline.mean(axis=1))
    found = select(workspace, "comparison").one()
    assert (found["method"], found["n"], found["both"], found["neither"]) == ("paired t", 40, None, None)
    assert found["p_value"] == pytest.approx(expected.pvalue)
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(expected.confidence_interval())
    assert [row["baseline_score"] for row in select(workspace, "paired")] == pytest.approx(
        baseline.mean(axis=1)
    )


def test_slices_give_both_rates_for_scenarios_and_tags(workspace):
    tags = [{"language": language} for language in ("en", "fr", "en", "fr")]
    add_pair(workspace, [1, 1, 0, 0], [1, 0, 1, 1], scenarios=["x", "x", "y", "y"], tags=tags)
    found = select(workspace, "paired_slices").pick("dimension", "value", "candidate_correct", "difference")
    assert [tuple(row.values()) for row in found] == [
        ("scenario", "x", 1, -0.5),
        ("scenario", "y", 2, 1),
        ("language", "en", 2, 0.5),
        ("language", "fr", 1, 0),
    ]


def test_a_sample_is_refused_against_the_whole_until_overlap_is_asked_for(workspace, cli):
    suite = add_suite(workspace, n=5)
    add_run(workspace, suite, "a", [1, 1, 0, 0, 1])
    add_run(workspace, suite, "b", [1, 0, 1])
    refused = cli("compare", "a", "b")
    assert refused.code == 2
    assert "covers 5 cases" in refused.err and "--overlap" in refused.err
    with pytest.raises(BenchlakeError, match="The cases differ"):
        select(workspace, "paired")
    found = cli("compare", "a", "b", "--overlap", "--format", "json").json
    assert (found["n"], found["baseline_unpaired"], found["candidate_marks"]) == (3, 2, "3 of 5 cases")


def test_overlap_pairs_by_content_across_suites_whatever_the_ids(workspace):
    def add(name, questions, answers):
        cases = [Case(str(i), [{"role": "user", "content": text}], "yes") for i, text in enumerate(questions)]
        suite = store_suite(workspace, Suite(name, cases, SuiteFacts("exact")))
        outputs = [Output(str(index), answer) for index, answer in enumerate(answers)]
        store_run(workspace, suite, RunSpec(name, Provenance("predictions")), outputs)

    add("a", "PQQR", ["yes", "no", "no", "yes"])
    add("b", "QSP", ["yes", "yes", "yes"])
    add("c", "XY", ["yes", "yes"])
    found = select(workspace, "paired", "a", "b", True)
    assert [(row["case_id"], row["outcome"]) for row in found] == [("0", "both"), ("1", "candidate_only")]
    with pytest.raises(BenchlakeError, match="share no case"):
        select(workspace, "comparison", "a", "c", True)


def test_other_scorers_metrics_and_unfinished_runs_are_refused_by_name(workspace):
    exact, imported = add_suite(workspace, n=2), add_suite(workspace, "logged", n=2, scorer="imported")
    add_run(workspace, exact, "a", [1, 0])
    add_run(workspace, exact, "cut", [1, 0], is_complete=False)
    add_run(workspace, imported, "acc", [1, 0], scorer_options={"metric": "acc"})
    add_run(workspace, imported, "norm", [1, 0], scorer_options={"metric": "acc_norm"})
    for pair, reason in {
        ("a", "acc"): "scored by exact, and 'acc' by imported",
        ("acc", "norm"): "imported on acc_norm",
        ("a", "cut"): "'cut' is incomplete",
        ("a", "nobody"): "no run named 'nobody'",
    }.items():
        with pytest.raises(BenchlakeError, match=reason):
            select(workspace, "comparison", *pair, True)


def test_compare_shows_how_the_runs_environments_differ(workspace, cli):
    suite = add_suite(workspace, n=2)
    add_run(workspace, suite, "a", [1, 0], provenance=Provenance("local", dtype="float32", device="cpu"))
    add_run(workspace, suite, "b", [1, 0], provenance=Provenance("local", dtype="bfloat16"))
    found = cli("compare", "a", "b", "--format", "json").json["provenance_differences"]
    assert [tuple(row.values()) for row in found] == [
        ("device", "cpu", None),
        ("dtype", "float32", "bfloat16"),
    ]
