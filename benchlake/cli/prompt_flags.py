"""The flags that say how a model is prompted, shared by every command that has one answer cases."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from benchlake.errors import BenchlakeError

if TYPE_CHECKING:
    from benchlake.runners.prompts import Prompting


@dataclass(frozen=True, slots=True)
class PromptFlags:
    system: Annotated[
        str | None, Option(metavar="TEXT", help="A system prompt in place of the suite's default.")
    ] = None
    system_file: Annotated[Path | None, Option(metavar="FILE", help="The same, from a file.")] = None
    tool_mode: Annotated[str, Option(metavar="MODE", help="auto, native, prompt or none.")] = "auto"

    def prompting(self, call_format: str = "auto") -> "Prompting":
        from benchlake.runners.prompts import Prompting
        from benchlake.text import read_text

        if self.system is not None and self.system_file:
            raise BenchlakeError("Give --system or --system-file, not both.")
        system = read_text(self.system_file).removesuffix("\n") if self.system_file else self.system
        return Prompting(system, self.tool_mode, call_format)
