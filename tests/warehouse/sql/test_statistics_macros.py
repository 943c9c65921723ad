"""The scalar macros against published values, and against SciPy and statsmodels on seeded tables."""

import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint


@pytest.fixture
def ask(workspace):
    with workspace.warehouse() as warehouse:

        def answer(expression, **columns):
            """The expression's value; with lists for its columns, its value for each row of them."""
            source = ", ".join(f"unnest({np.array(v, object).tolist()}) as {k}" for k, v in columns.items())
            sql = f"select {expression} as answer" + (f" from (select {source})" if columns else "")
            values = [row["answer"] for row in warehouse.query(sql).rows]
            return values if columns else values[0]

        yield answer


def random_tables(seed, count=60):
    """Rows of (candidate only, baseline only, n), from tiny to large and from no discordance to all."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 5, 20, 200, 5000, 200_000], count)
    cells = np.array([rng.multinomial(n, rng.dirichlet([0.7, 0.7, 1.5])) for n in sizes])
    return cells[:, 0].tolist(), cells[:, 1].tolist(), sizes.tolist()


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ("6, 16", pytest.approx(0.034690, abs=5e-7)),
        ("19, 80", pytest.approx(2.7028e-10, rel=2e-5)),
        ("8, 3", pytest.approx(0.145996, abs=5e-7)),
        ("3, 3", pytest.approx(0.84375)),
        ("0, 0", 1),
    ],
)
def test_mid_p_gives_the_published_values(ask, counts, expected):
    assert ask(f"mcnemar_mid_p({counts})") == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("6, 16, 161", [-0.1240, -0.0054]),
        ("3, 0, 3", [-0.1230, 1]),
        ("19, 80, 756", [-0.1071, -0.0563]),
        ("8, 3, 756", [-0.0024, 0.0173]),
        ("0, 0, 60", [-0.0602, 0.0602]),
    ],
)
def test_tango_gives_the_published_intervals(ask, cells, expected):
    assert ask(f"[tango_low({cells}), tango_high({cells})]") == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [("13, 16", [0.5699, 0.9341]), ("602, 756", [0.7661, 0.8235]), ("663, 756", [0.8516, 0.8985])],
)
def test_wilson_gives_the_published_intervals(ask, counts, expected):
    assert ask(f"[wilson_low({counts}), wilson_high({counts})]") == pytest.approx(expected, abs=5e-5)


def test_an_interval_over_no_cases_is_null(ask):
    assert (
        ask("[wilson_low(0, 0), wilson_high(0, 0), tango_low(0, 0, 0), t_quantile(0.975, 0)]") == [None] * 4
    )


def test_wilson_agrees_with_statsmodels(ask):
    successes, _, n = random_tables(1)
    found = ask("[wilson_low(k, n), wilson_high(k, n)]", k=successes, n=n)
    assert np.allclose(found, np.transpose(proportion_confint(successes, n, method="wilson")), atol=1e-12)


def test_mid_p_agrees_with_scipy(ask):
    gains, losses, _ = random_tables(2)
    low, n = np.minimum(gains, losses), np.add(gains, losses)
    point = stats.binom.pmf(low, n, 0.5)
    expected = np.where(2 * low == n, 1 - point / 2, 2 * stats.binom.cdf(low, n, 0.5) - point)
    expected[n == 0] = 1
    assert np.allclose(ask("mcnemar_mid_p(b, c)", b=gains, c=losses), expected, rtol=1e-7, atol=1e-290)


def test_tango_agrees_with_a_score_test_whose_likelihood_scipy_maximises(ask):
    def score(difference, gain, loss, n):
        def misfit(p_loss):
            chances = [p_loss + difference, p_loss, 1 - 2 * p_loss - difference]
            return -np.dot([gain, loss, n - gain - loss], np.log(chances))

        bounds = (max(0, -difference), (1 - difference) / 2)
        p_loss = optimize.minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-13}).x
        return (gain - loss - n * difference) / np.sqrt(n * (2 * p_loss + difference * (1 - difference)))

    tables = [(b, c, n) for b, c, n in zip(*random_tables(3), strict=True) if max(b, c) < n]
    gains, losses, sizes = zip(*tables, strict=True)
    bounds = ask("[tango_low(b, c, n), tango_high(b, c, n)]", b=gains, c=losses, n=sizes)
    for table, (low, high) in zip(tables, bounds, strict=True):
        assert [score(low, *table), score(high, *table)] == pytest.approx([1.959964, -1.959964], abs=1e-4)


def test_the_t_distribution_agrees_with_scipy(ask):
    rng = np.random.default_rng(4)
    df = rng.choice([1, 2, 3, 4.5, 9, 29, 400, 100_000], 200)
    t, p = rng.normal(0, 6, 200), rng.beta(0.4, 0.4, 200)
    assert np.allclose(ask("t_cdf(t, df)", t=t, df=df), stats.t.cdf(t, df), rtol=1e-8, atol=0)
    assert np.allclose(ask("t_quantile(p, df)", p=p, df=df), stats.t.ppf(p, df), rtol=1e-7, atol=1e-8)


def test_the_normal_distribution_agrees_with_scipy(ask):
    rng = np.random.default_rng(5)
    z, p = rng.normal(0, 6, 200), rng.beta(0.4, 0.4, 200)
    assert np.allclose(ask("normal_cdf(z)", z=z), stats.norm.cdf(z), rtol=1e-9, atol=0)
    assert np.allclose(ask("normal_quantile(p)", p=p), stats.norm.ppf(p), atol=1e-8)


def test_three_passes_take_4_30_not_1_96(ask):
    assert ask("t_quantile(0.975, 2)") == pytest.approx(4.30, abs=5e-3)


def test_the_sign_flip_test_agrees_with_scipy(ask):
    rng = np.random.default_rng(6)
    lists = [rng.integers(-3, 6, rng.integers(2, 10)).tolist() for _ in range(30)]
    expected = [stats.permutation_test((d,), np.sum, permutation_type="samples").pvalue for d in lists]
    assert ask("sign_flip_p(d)", d=lists) == pytest.approx(expected)


def test_five_families_can_never_be_significant(ask):
    assert ask("sign_flip_p([40, 50, 60, 70, 80])") == 0.0625


def test_holm_gives_the_worked_example(ask):
    assert ask("holm([0.01, 0.04, 0.03, 0.005])") == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_holm_agrees_with_statsmodels_on_lists_with_ties(ask):
    p_values = np.random.default_rng(7).beta(0.3, 3, 25).round(2).tolist()
    assert ask(f"holm({p_values})") == pytest.approx(multipletests(p_values, method="holm")[1])


def test_power_gives_millers_969_cases_and_scales_with_the_design_effect(ask):
    assert ask("[cases_needed(1 / 9, 0.03), cases_needed(1 / 9, 0.03, design_effect := 3)]") == [969, 2907]
    assert ask("smallest_difference(sqrt(1 / 9 / 969))") == pytest.approx(0.03, abs=1e-5)


def test_no_worse_needs_a_lower_bound_above_the_margin(ask):
    found = ask("[is_no_worse(-0.019, 0.02), is_no_worse(-0.02, 0.02), is_no_worse(null, 0.02)]")
    assert found == [True, False, False]
