"""What a bench is asked to do."""

from dataclasses import dataclass, field

from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.models import ModelChoice
from benchlake.runners.prompts import Prompting


@dataclass(frozen=True, slots=True)
class BenchOptions:
    model: ModelChoice
    board: str = "agentic"
    is_quick: bool = False
    label: str | None = None
    prompting: Prompting = field(default_factory=Prompting)
    user: Endpoint | None = None
    """The model that plays the customer in an agent benchmark."""
    executable: str | None = None
    """That benchmark's own program."""
    pid: int | None = None
    declared_memory_mib: float | None = None
    fresh: bool = False
