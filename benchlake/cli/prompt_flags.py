"""The flags that change how `bench` and `gate` prompt a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from benchlake.cli.model_flags import read_system

if TYPE_CHECKING:
    from benchlake.runners.prompts import Prompting


@dataclass(frozen=True, slots=True)
class PromptFlags:
    system: Annotated[
        str | None, Option(metavar="TEXT", help="A system prompt. On a benchmark, it flags the row.")
    ] = None
    system_file: Annotated[Path | None, Option(metavar="FILE", help="The same, from a file.")] = None
    tool_mode: Annotated[str, Option(metavar="MODE", help="auto, native, prompt or none.")] = "auto"

    def prompting(self) -> "Prompting":
        from benchlake.runners.prompts import Prompting

        return Prompting(read_system(self.system, self.system_file), self.tool_mode)
