"""What a user chooses about a training run."""

import math
from dataclasses import dataclass

from benchlake.errors import BenchlakeError

DEFAULT_RANK = 8
LEAST_DEFAULT_STEPS = 40


@dataclass(frozen=True, slots=True)
class Training:
    steps: int | None = None
    """Optimizer steps. By default one pass over the split, and at least 40."""
    batch_size: int = 4
    """Cases a step. Gradients are accumulated where they do not fit one forward pass."""
    learning_rate: float | None = None
    """The peak of the schedule. By default 5e-4 for an adapter and 5e-5 for all parameters."""
    seed: int = 0
    rank: int | None = DEFAULT_RANK
    """The rank of a LoRA adapter on every linear layer, or None to train all parameters."""

    def __post_init__(self) -> None:
        for flag, count in (
            ("--steps", self.steps),
            ("--batch-size", self.batch_size),
            ("--rank", self.rank),
        ):
            if count is not None and count < 1:
                raise BenchlakeError(f"{flag} must be at least 1, not {count}.")
        if self.learning_rate is not None and not 0 < self.learning_rate <= 1:
            raise BenchlakeError(f"--learning-rate must be above 0 and at most 1, not {self.learning_rate}.")
        if not 0 <= self.seed < 2**63:
            raise BenchlakeError(f"--seed must be from 0 to 2^63 - 1, not {self.seed}.")

    @property
    def peak_rate(self) -> float:
        return self.learning_rate or (5e-4 if self.rank else 5e-5)

    def steps_for(self, n_cases: int) -> int:
        return self.steps or max(LEAST_DEFAULT_STEPS, math.ceil(n_cases / self.batch_size))
