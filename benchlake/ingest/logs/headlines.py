"""Checking the figure that a log states against the rows that it holds."""

from collections import defaultdict
from decimal import Decimal
from statistics import fmean
from typing import NamedTuple

from benchlake.ingest.logs.log import Headline, Log


class Check(NamedTuple):
    reported: float
    """The headline on the scale of the rows."""
    recomputed: float
    agrees: bool


def check_headline(log: Log, headline: Headline) -> Check:
    """Recompute a headline with every sample in the denominator, errored and unscored ones as 0."""
    trials: dict[str, list[float]] = defaultdict(list)
    for sample in log.samples:
        trials[sample.case.id].append(sample.scores.get(headline.metric, 0.0))
    padded = [scores + [0.0] * (log.trials - len(scores)) for scores in trials.values()]
    recomputed = fmean(map(headline.reduce_trials, padded))
    stated = Decimal(repr(headline.value))
    # Some writers give a percentage over rows that run from 0 to 1.
    if is_rate(log, headline.metric) and (stated > 1 or (stated and _agrees(stated / 100, recomputed))):
        stated /= 100
    return Check(float(stated), recomputed, _agrees(stated, recomputed))


def is_rate(log: Log, metric: str) -> bool:
    """Whether a metric is a mean of scores from 0 to 1, where more is better."""
    if any(h.metric == metric and (h.lower_is_better or not h.is_mean) for h in log.headlines):
        return False
    scores = [sample.scores[metric] for sample in log.samples if metric in sample.scores]
    return bool(scores) and min(scores) >= 0 and max(scores) <= 1


def explain_mismatch(log: Log, headline: Headline, check: Check) -> str:
    n = len({sample.case.id for sample in log.samples})
    unscored = n * log.trials - sum(headline.metric in sample.scores for sample in log.samples)
    reason = ""
    if log.n_evaluated and n < log.n_evaluated:
        reason = f" The file holds only {n:,} of the {log.n_evaluated:,} cases that were scored."
    elif unscored:
        reason = f" {unscored:,} errored, missing or unscored samples stay in the denominator here, as wrong."
    return (
        f"{log.source.name}: headline mismatch in {log.task}: the log reports {headline.metric} = "
        f"{check.reported:.6g}, but its rows give {check.recomputed:.6g}.{reason}"
    )


def _agrees(stated: Decimal, recomputed: float) -> bool:
    """Equal within rounding. Under three decimals, as in 0.6, a figure is taken to be exact."""
    decimals = -int(stated.as_tuple().exponent)
    rounding = 0.5 * 10**-decimals if decimals >= 3 else 0.0
    return abs(float(stated) - recomputed) <= rounding + 1e-7 * max(1.0, abs(recomputed))
