"""BFCL's categories, and what each expects of a reply."""

from typing import Literal, NamedTuple, TypeAlias

from benchlake.suites.case import Case

Language: TypeAlias = Literal["python", "java", "javascript"]
Expectation: TypeAlias = Literal["simple", "multiple", "parallel", "no_call", "any_call"]

VERSIONS = ("v3", "v4")


class Category(NamedTuple):
    expects: Expectation
    language: Language = "python"

    @property
    def has_answers(self) -> bool:
        return self.expects not in ("no_call", "any_call")


SINGLE_TURN = {
    "simple_python": Category("simple"),
    "simple_java": Category("simple", "java"),
    "simple_javascript": Category("simple", "javascript"),
    "multiple": Category("multiple"),
    "parallel": Category("parallel"),
    "parallel_multiple": Category("parallel"),
    "irrelevance": Category("no_call"),
    "live_simple": Category("simple"),
    "live_multiple": Category("multiple"),
    "live_parallel": Category("parallel"),
    "live_parallel_multiple": Category("parallel"),
    "live_irrelevance": Category("no_call"),
    "live_relevance": Category("any_call"),
    # The names that v3 gives to the first three.
    "simple": Category("simple"),
    "java": Category("simple", "java"),
    "javascript": Category("simple", "javascript"),
}

MULTI_TURN = ("multi_turn_base", "multi_turn_miss_func", "multi_turn_miss_param", "multi_turn_long_context")
MULTI_TURN_CASES = 200
"""The size of each multi-turn category, in both versions."""


def category_of(case: Case) -> Category:
    """A BFCL target is `{"version", "category"}`, with `ground_truth` where the category has answers."""
    return SINGLE_TURN[case.target["category"]]
