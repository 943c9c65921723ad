"""Cases become requests: the system prompt, and how a model learns of its tools.

A system prompt is put together from the most shared part to the least, so that an engine or a server
can reuse its prefix: the instruction, appended text, the case's tools, the case's own system message.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchlake.errors import BenchlakeError, suggest
from benchlake.runners.prompt_texts import (
    ACTION_IR,
    CALL_EXAMPLES,
    call_instruction,
    json_listing,
    signature_listing,
)
from benchlake.runners.runner import Request
from benchlake.scoring.bfcl.presentation import bfcl_tools
from benchlake.suites.case import Case, Message, Suite

TOOLS = "{tools}"
"""Where this stands in a system prompt, the case's tools are listed."""
TOOL_MODES = ("auto", "native", "prompt", "none")
CALL_FORMATS = ("auto", *CALL_EXAMPLES, "openai")

_PROMPTED_FORMAT = {"tool-calls": "json", "bfcl": "python"}
"""The scorers that read native calls, and the format that a prompt asks for unless the user names one."""


@dataclass(frozen=True, slots=True)
class Prompting:
    system: str | None = None
    """Replaces the suite's default or pinned instruction."""
    tool_mode: str | None = "auto"
    """`native` (chat template or API), `prompt`, `none`, or `auto`: native where the model takes tools."""
    call_format: str | None = "auto"
    """How calls are written in replies. `auto` detects it, or takes the one that the prompt asks for."""
    append: str | None = None
    """Text that follows the instruction, such as worked examples."""

    def __post_init__(self) -> None:
        for flag, value, known in (
            ("--tool-mode", self.tool_mode, TOOL_MODES),
            ("--call-format", self.call_format, CALL_FORMATS),
        ):
            if value is not None and value not in known:
                raise BenchlakeError(f"{flag} cannot be {value!r}.{suggest(value, known)}")


class Prompts(NamedTuple):
    requests: list[Request]
    """One for each case, in order, as trial 0."""
    system_prompt: str | None
    """The part that the run adds or pins, with `{tools}` unfilled. Its hash is part of the run's identity."""
    scorer_options: Mapping[str, str]


def build_prompts(suite: Suite, cases: Sequence[Case], prompting: Prompting, takes_tools: bool) -> Prompts:
    scorer = suite.facts.scorer
    # Decided by the whole suite, so that a case gets the same prompt in every sample.
    has_tools = any(case.tools for case in suite.cases)
    mode = _tool_mode(suite, prompting, takes_tools) if has_tools else "none"
    options = _scorer_options(suite, prompting, mode)
    is_pinned = scorer == "unhappy"
    if is_pinned and (pinned := _pinned_prompt(suite)) is not None:
        template = _join(pinned if prompting.system is None else prompting.system, prompting.append)
    else:
        template, is_pinned = _template(scorer, prompting, mode, options), False
    requests = [_request(case, scorer, template, mode, keeps_system=not is_pinned) for case in cases]
    return Prompts(requests, template or None, options)


def _tool_mode(suite: Suite, prompting: Prompting, takes_tools: bool) -> str:
    mode = prompting.tool_mode or "auto"
    if mode == "auto":
        # A template's tool section asks for the model's own call format, which Action IR is not.
        lists_tools = suite.facts.scorer == "action-ir" or TOOLS in (prompting.system or "")
        return "native" if takes_tools and not lists_tools else "prompt"
    if mode == "native" and not takes_tools:
        raise BenchlakeError(
            "This model's chat template takes no tools, so --tool-mode native would hide them from it. "
            "Use --tool-mode prompt, or give a --chat-template that lists tools."
        )
    if mode != "prompt" and TOOLS in (prompting.system or ""):
        raise BenchlakeError(f"The system prompt has {TOOLS} in it, which needs --tool-mode prompt.")
    return mode


def _scorer_options(suite: Suite, prompting: Prompting, mode: str) -> dict[str, str]:
    scorer = suite.facts.scorer
    chosen = None if prompting.call_format == "auto" else prompting.call_format
    if scorer not in _PROMPTED_FORMAT:
        if chosen and ":" not in scorer:
            raise BenchlakeError(
                f"--call-format applies to the tool-calls and bfcl scorers, and {suite.name} is scored by "
                f"{scorer}. Leave it out, or add the suite again with --scorer tool-calls."
            )
        return {"call_format": chosen} if chosen else {}
    if chosen == "openai" and mode != "native":
        raise BenchlakeError("--call-format openai reads a server's tool_calls. Add --tool-mode native.")
    options = {"tool_mode": mode}
    if chosen:
        options["call_format"] = chosen
    elif mode == "prompt" and TOOLS not in (prompting.system or ""):
        options["call_format"] = _PROMPTED_FORMAT[scorer]
    if scorer == "bfcl":
        options["function_names"] = "underscored" if mode == "native" else "dotted"
    return options


def _template(scorer: str, prompting: Prompting, mode: str, options: Mapping[str, str]) -> str:
    instruction = prompting.system
    if instruction is None and scorer == "action-ir":
        instruction = ACTION_IR
    if mode != "prompt" or TOOLS in (instruction or ""):
        return _join(instruction, prompting.append)
    if scorer in _PROMPTED_FORMAT:
        instruction = _join(instruction, call_instruction(options["call_format"]))
    heading = "Functions" if scorer in _PROMPTED_FORMAT else "Tools"
    return _join(instruction, prompting.append, f"{heading}:\n{TOOLS}")


def _pinned_prompt(suite: Suite) -> str | None:
    """The system message that every case of the suite starts with, where there is one."""
    prompts = {_split_system(case.messages)[0] for case in suite.cases}
    return prompts.pop() if len(prompts) == 1 else None


def _request(case: Case, scorer: str, template: str, mode: str, keeps_system: bool) -> Request:
    tools = bfcl_tools(case, mode == "native") if scorer == "bfcl" else case.tools
    if mode == "prompt":
        listing = json_listing(tools) if scorer == "bfcl" else signature_listing(tools)
        template = template.replace(TOOLS, listing or "(none)")
    own, rest = _split_system(case.messages)
    system = _join(template, own if keeps_system else None)
    messages = [{"role": "system", "content": system}, *rest] if system else list(rest)
    return Request(case.id, messages, tools if mode == "native" else ())


def _split_system(messages: Sequence[Message]) -> tuple[str | None, Sequence[Message]]:
    """Take off a leading system message. Few templates know the `developer` role, which means the same."""
    first = messages[0] if messages else {}
    if first.get("role") in ("system", "developer") and isinstance(first.get("content"), str):
        return first["content"], messages[1:]
    return None, messages


def _join(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)
