"""What every runner takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

from benchlake.console import Advance
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Message, Tool
from benchlake.warehouse.evidence.provenance import Provenance


@dataclass(frozen=True, slots=True)
class Decoding:
    """Every setting that shapes a reply. Nothing is inherited from a model's own defaults."""

    IDENTITY: ClassVar = "max_new_tokens temperature top_p seed stop"

    max_new_tokens: int = 256
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0
    stop: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.max_new_tokens < 1:
            raise BenchlakeError(f"--max-new-tokens must be at least 1, not {self.max_new_tokens}.")
        if not 0 <= self.temperature < float("inf"):
            raise BenchlakeError(f"--temperature must be 0 (greedy) or more, not {self.temperature}.")
        if not 0 < self.top_p <= 1:
            raise BenchlakeError(f"--top-p must be above 0 and at most 1, not {self.top_p}.")
        if "" in self.stop:
            raise BenchlakeError("--stop cannot be empty.")


class Continuation(NamedTuple):
    """A text whose log-likelihood is asked for, with any space that parts it from the prompt."""

    text: str
    context: str | None = None
    """Where the prompt varies by choice: what replaces the raw prompt, or the last message's content."""


@dataclass(frozen=True, slots=True)
class Request:
    """One case to generate a reply for or, with `continuations` or `scored_text`, to score."""

    case_id: str
    messages: Sequence[Message] = ()
    tools: Sequence[Tool] = ()
    """Tools to pass natively. Empty where the prompt already lists them."""
    trial: int = 0
    seed: int = 0
    """Derived from the run's seed, the case and the trial, so that a sample does not depend on its batch."""
    prompt: str | None = None
    """Raw text in place of `messages`: no chat template, and tokenized and decoded as lm-eval does."""
    stop: tuple[str, ...] = ()
    """Stop strings beside the run's."""
    max_new_tokens: int | None = None
    """A token limit in place of the run's."""
    continuations: Sequence[Continuation] = ()
    """Texts to score after the prompt. The output has a likelihood for each, and its text is empty."""
    scored_text: str | None = None
    """A whole text to score with no prompt, as for perplexity. The output has one likelihood."""
    hint: str | None = None
    """A likely reply, such as the gold. It may make generation faster, and never changes an output."""

    @property
    def is_scored(self) -> bool:
        return bool(self.continuations) or self.scored_text is not None

    @property
    def identity(self) -> list[Json]:
        """What is hashed into a run's identity. Fields after the first three count only where set."""
        later = ("prompt", "stop", "max_new_tokens", "continuations", "scored_text")
        values = {name: value for name in later if (value := getattr(self, name)) not in (None, (), [])}
        return [self.case_id, self.messages, self.tools, *([values] if values else [])]


class Preview(NamedTuple):
    prompt: str
    tokens: int | None


class Runner(Protocol):
    """A model that answers requests. Making one is cheap: weights load at the first `generate`."""

    @property
    def takes_tools(self) -> bool:
        """Whether tools can be passed natively, through the chat template or the API."""

    def describe(self) -> Provenance:
        """All that is known about the model and the machine. The caller adds decoding and the prompt."""

    def preview(self, request: Request) -> Preview:
        """The exact prompt, without generating."""

    def generate(self, requests: Sequence[Request], decoding: Decoding, advance: Advance) -> list[Output]:
        """Answer one shard, in order, calling `advance(1)` as each reply ends.

        Nothing that could change a token is kept between calls. A failed case is an output with a
        `fault`; only a failure of the whole run raises.
        """
