import math
from pathlib import Path

import pytest

from benchlake.scoring.extraction import with_rules
from benchlake.scoring.registry import find_task
from benchlake.scoring.verdict import Likelihood, Output
from benchlake.suites.case import Case

CASE = Case("c", [], "no", choices=["no", "certainly"])


def score(logprobs, rules=()):
    task = with_rules(find_task("label", {}, Path()), rules)
    output = Output("c", "", likelihoods=[Likelihood(each, 1, False) for each in logprobs])
    return task.score(CASE, output, {"metric": "likelihood of the text"})


def test_the_likeliest_label_wins_and_length_can_turn_that():
    verdict = score([math.log(0.3), math.log(0.1)])
    assert (verdict.score, verdict.confidence) == (1, 0.75)
    assert {each.metric: each.value for each in verdict.metrics} == {
        "acc_norm": 0,
        "top_choice_brier": 1 / 16,
    }


def test_a_suites_pattern_is_for_replies_alone():
    assert score([-1, -2], ["regex:Answer: (.+)"]).score == 1


@pytest.mark.parametrize("logprobs", [[math.nan, -1], [-math.inf, -math.inf], [-1]])
def test_log_probabilities_that_pick_nothing_are_wrong(logprobs):
    assert (score(logprobs).score, score(logprobs).answer) == (0, None)
