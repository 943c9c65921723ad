"""What a leaderboard needs from a benchmark whose scenarios are private.

Its figure is the mean of its categories' rates, but a case's category can show its gold. So a run records
only counts for each category, which name neither the category nor any case.
"""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from benchlake.benchmarks import all_benchmarks
from benchlake.hashing import Json
from benchlake.suites.case import SuiteFacts

if TYPE_CHECKING:
    import polars as pl

PRIVATE_CATEGORIES = "private_categories"


def private_categories(facts: SuiteFacts, verdicts: "pl.DataFrame") -> dict[str, Json]:
    """For the run's record: in each private category, how many families have each size and total score."""
    benchmark = all_benchmarks().get(facts.benchmark or "")
    if not benchmark or benchmark.player or not benchmark.categories or facts.publishes_slice("scenario"):
        return {}
    families: dict[tuple[str, str | None, str | None], list[float]] = defaultdict(list)
    for case_id, family, scenario, score in verdicts.select("case_id", "family", "scenario", "score").rows():
        if (category := benchmark.aliases.get(scenario, scenario)) in benchmark.categories:
            families[category, family, case_id if family is None else None].append(score)
    trials = verdicts["trial"].n_unique()
    counts: dict[str, Counter[tuple[int, float]]] = defaultdict(Counter)
    for (category, _, _), scores in families.items():
        counts[category][len(scores) // trials, round(sum(scores) / trials, 12)] += 1
    # Sorted by their counts, since the order of their names would give the names away.
    unnamed = sorted(sorted(category.items()) for category in counts.values())
    rows = [[{"size": size, "total": total, "n": n} for (size, total), n in each] for each in unnamed]
    return {PRIVATE_CATEGORIES: rows}
