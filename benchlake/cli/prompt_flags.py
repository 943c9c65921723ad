"""The flags that say how a model is prompted, shared by every command that has one answer cases."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from benchlake.errors import BenchlakeError

if TYPE_CHECKING:
    from benchlake.jobs.running.prompt_variants import PromptVariants
    from benchlake.runners.prompts import Prompting

_ToolMode = Annotated[
    str, Option(metavar="MODE", help="How the model is given tools: auto, native, prompt or none.")
]
_NOT_BOTH = "Give --system or --system-file, not both."


@dataclass(frozen=True, slots=True)
class PromptFlags:
    system: Annotated[
        str | None, Option(metavar="TEXT", help="A system prompt in place of the suite's default.")
    ] = None
    system_file: Annotated[
        Path | None, Option(metavar="FILE", help="Read the system prompt from a file.")
    ] = None
    tool_mode: _ToolMode = "auto"

    def prompting(self) -> "Prompting":
        from benchlake.runners.prompts import Prompting
        from benchlake.text import read_text

        if self.system is not None and self.system_file:
            raise BenchlakeError(_NOT_BOTH)
        system = read_text(self.system_file).removesuffix("\n") if self.system_file else self.system
        return Prompting(system, self.tool_mode)


@dataclass(frozen=True, slots=True)
class SweptPromptFlags:
    """`run` tries every combination of the values of those that repeat."""

    system: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A system prompt in place of the suite's default. Repeatable."),
    ] = None
    system_file: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Read a system prompt from a file. Repeatable.")
    ] = None
    input_template: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A text or file with {input} where each message goes. Repeatable."),
    ] = None
    shots: Annotated[
        list[int] | None,
        Option(metavar="N", help="Put this many solved examples before each case. Repeatable."),
    ] = None
    shots_from: Annotated[
        str | None,
        Option(metavar="SUITE", help="The suite that --shots draws from. By default the train split."),
    ] = None
    confirm: Annotated[
        str | None,
        Option(
            metavar="SUITE",
            help="After trying several prompts, test the best against the first on this suite.",
        ),
    ] = None
    tool_mode: _ToolMode = "auto"

    def variants(self) -> "PromptVariants":
        from benchlake.jobs.running.prompt_variants import PromptVariants, text_or_file

        if self.system and self.system_file:
            raise BenchlakeError(_NOT_BOTH)
        templates = [text_or_file(template) for template in self.input_template or ()]
        return PromptVariants.of(
            self.system or self.system_file, templates, self.shots or (), self.shots_from
        )
