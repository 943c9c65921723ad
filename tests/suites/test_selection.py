from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchlake.errors import BenchlakeError
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.suites.selection import Selection, select_cases


def suite_of(**sizes):
    cases = [Case(f"{name}{n}", [], "x", scenario=name) for name, size in sizes.items() for n in range(size)]
    return Suite("s", cases, SuiteFacts("exact"))


def test_a_sample_is_seeded_stratified_and_described():
    suite = suite_of(a=60, b=30, c=10)
    cases, words = select_cases(suite, Selection(limit=10), 0)
    assert Counter(case.scenario for case in cases) == {"a": 6, "b": 3, "c": 1}
    assert words == "sample of 10 of 100 cases, seed 0"
    assert (
        cases
        == select_cases(suite, Selection(limit=10), 0).cases
        != select_cases(suite, Selection(limit=10), 1).cases
    )


@given(st.lists(st.integers(1, 40), min_size=1, max_size=8), st.integers(1, 100))
def test_a_sample_has_its_size_and_leaves_out_no_scenario_that_fits(sizes, limit):
    cases, words = select_cases(
        suite_of(**dict(zip("abcdefgh", sizes, strict=False))), Selection(limit=limit), 0
    )
    assert len(cases) == min(limit, sum(sizes))
    assert (words is None) == (limit >= sum(sizes))
    assert limit < len(sizes) or len({case.scenario for case in cases}) == len(sizes)


def test_chosen_scenarios_are_named():
    suite = suite_of(alarm=2, maps=3)
    assert select_cases(suite, Selection(["maps"]), 0).words == "3 of 5 cases, only maps"
    with pytest.raises(BenchlakeError, match="Did you mean 'maps'"):
        select_cases(suite, Selection(["map"]), 0)
