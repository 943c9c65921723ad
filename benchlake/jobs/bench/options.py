"""What a bench is asked to do, and how much of each suite its presets take."""

from dataclasses import dataclass, field

from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.models import ModelChoice
from benchlake.runners.prompts import Prompting


@dataclass(frozen=True, slots=True)
class Preset:
    """None stands for the whole suite, or for its own token limit."""

    speed_requests: int
    speed_tokens: int
    bfcl_per_category: int | None = None
    unhappy_per_class: int | None = None
    tau_per_domain: int | None = None
    other_cases: int | None = None
    max_new_tokens: int | None = None


FULL = Preset(speed_requests=20, speed_tokens=128)
# Sized so that a model of 360M parameters takes minutes on two cores.
QUICK = Preset(
    speed_requests=5,
    speed_tokens=32,
    bfcl_per_category=2,
    unhappy_per_class=5,
    tau_per_domain=2,
    other_cases=20,
    max_new_tokens=128,
)


@dataclass(frozen=True, slots=True)
class BenchOptions:
    model: ModelChoice
    board: str = "agentic"
    preset: Preset = FULL
    label: str | None = None
    prompting: Prompting = field(default_factory=Prompting)
    user: Endpoint | None = None
    """The model that plays tau-bench's customer."""
    tau2: str | None = None
    pid: int | None = None
    declared_memory_mib: float | None = None
    fresh: bool = False
