"""Stop a run whose server has become unusable, without losing the outputs that it already has."""

from collections.abc import Iterable

from benchlake.console import warn
from benchlake.runners.endpoint.failures import ServerUnusable
from benchlake.scoring.verdict import Output


class Halt:
    """A shard that got some answers is returned, so that they are kept, and the next shard raises."""

    def __init__(self) -> None:
        self.cause: ServerUnusable | None = None

    def record(self, cause: ServerUnusable) -> None:
        self.cause = self.cause or cause

    def before_shard(self) -> None:
        cause, self.cause = self.cause, None
        if cause:
            raise cause

    def after_shard(self, outputs: Iterable[Output]) -> None:
        if all(output.fault == "infrastructure" for output in outputs):
            self.before_shard()
        elif self.cause:
            warn(str(self.cause))
