"""Tokens to be scored. Both engines add up log-probabilities through this, so they cannot disagree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

# Rows of logits that are normalised at once: few enough to stay in the processor's cache.
_ROWS = 16


@dataclass(slots=True, eq=False)
class Passage:
    """A context and the tokens after it that are scored. Together they fit the model's context."""

    context: list[int]
    scored: list[int]
    on_finish: Callable[[], None]
    logprob: float = 0.0
    is_greedy: bool = True
    n_added: int = 0
    finish_reason: str | None = None
    """`stop`, or `error` where a log-probability was not finite."""
    shrunk_batch: int | None = None

    @property
    def inputs(self) -> list[int]:
        """What the model reads. Nothing follows the last token, so it is left out."""
        return self.context + self.scored[:-1]

    def add(self, logprob: float, is_greedy: bool) -> None:
        self.logprob += logprob
        self.is_greedy &= is_greedy
        self.n_added += 1
        if self.n_added == len(self.scored):
            self.finish_reason = "stop" if math.isfinite(self.logprob) else "error"
            self.on_finish()

    def restart(self) -> None:
        self.logprob, self.is_greedy, self.n_added = 0.0, True, 0


class Target(NamedTuple):
    """One scored token of a passage, and the row of logits that predicts it."""

    row: int
    token: int
    passage: Passage


def add_logprobs(logits: torch.Tensor, targets: Sequence[Target]) -> None:
    rows = torch.tensor([target.row for target in targets], device=logits.device)
    tokens = torch.tensor([target.token for target in targets], device=logits.device)
    totals = torch.cat([part.float().logsumexp(-1) for part in logits.split(_ROWS)])
    logprobs = logits[rows, tokens].float() - totals[rows]
    is_best = best_tokens(logits)[rows] == tokens
    for target, logprob, is_greedy in zip(targets, logprobs.tolist(), is_best.tolist(), strict=True):
        target.passage.add(logprob, is_greedy)


def best_tokens(logits: torch.Tensor) -> torch.Tensor:
    """Each row's first largest logit, or its first NaN. NumPy finds it several times faster than torch."""
    return torch.from_numpy(logits.float().numpy().argmax(-1)) if logits.is_cpu else logits.argmax(-1)
