"""What the logs of all harnesses have in common: one model's scored samples on one task."""

import json
import math
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case
from benchlake.warehouse.evidence.provenance import Provenance

SLICING_FIELDS = ("category", "subject", "topic", "type", "level", "difficulty", "domain")
"""The fields by which datasets commonly group their cases. Any other may hold the request or the gold."""


@dataclass(frozen=True, slots=True)
class Sample:
    case: Case
    """Only what every model is given alike. A model's own prompt belongs to the output."""
    output: Output
    scores: dict[str, float]
    """By metric. A metric that did not score the sample is absent."""


@dataclass(frozen=True, slots=True)
class Headline:
    """A figure that the log states for a metric."""

    metric: str
    value: float
    stderr: float | None = None
    lower_is_better: bool | None = None
    is_mean: bool = True
    """False for a corpus-level figure, such as BLEU or perplexity, that no mean of rows gives."""
    reduce_trials: Callable[[Sequence[float]], float] = fmean
    reducer: str | None = None
    """The name of `reduce_trials`, where it is not the mean."""


@dataclass(frozen=True, slots=True)
class Log:
    source: Path
    task: str
    provenance: Provenance
    stamp: str
    """The harness's own id or time for the run, which tells apart two runs with equal outputs."""
    samples: Sequence[Sample] = ()
    headlines: Sequence[Headline] = ()
    n_evaluated: int | None = None
    """The cases behind the headlines. A trimmed file holds fewer."""
    n_dataset: int | None = None
    dataset: str | None = None
    trials: int = 1
    caveats: Sequence[str] = ()
    is_complete: bool = True
    is_one_of_several: bool = False
    """Whether the source holds other tasks too."""
    variant: str = ""
    """Tells apart the runs of one source on one task, such as its prompts."""
    details: Mapping[str, str] = field(default_factory=dict)


def number(value: Json) -> float | None:
    """A finite number, or None. Logs write NaN and "N/A" where they have no value."""
    if isinstance(value, int | float) and abs(value) < 1e300 and math.isfinite(value):
        return float(value)
    return None


def count(value: Json) -> int | None:
    found = number(value)
    return int(found) if found is not None and 0 <= found < 2**31 else None


def with_choices(question: str, choices: Sequence[Json] | None) -> str:
    """A question with its lettered choices, since two questions may differ in nothing else."""
    if not choices:
        return question
    letters = [*string.ascii_uppercase, *map(str, range(27, len(choices) + 1))]
    return question + "\n" + "".join(f"\n{a}) {choice}" for a, choice in zip(letters, choices, strict=False))


def likelihoods_text(likelihoods: Sequence[float]) -> str:
    """A multiple-choice model writes no text: its whole answer is a log-likelihood for each choice."""
    best = {"most_likely": likelihoods.index(max(likelihoods))} if likelihoods[1:] else {}
    return json.dumps({**best, "log_likelihoods": likelihoods})


@contextmanager
def expecting(what: str, place: object) -> Iterator[None]:
    """Turn a missing or mistyped part of another tool's file into a message that names the place."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "a field has the wrong type"
        raise BenchlakeError(
            f"{place} is not {what}: {cause}. Check that the file is whole, or name its format with --from."
        ) from error
