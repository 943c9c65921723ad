"""From messages to the exact token ids that a model sees, and from its tokens back to text."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.runners.local.files import explained
from benchlake.runners.local.prompt_format import PromptFormat
from benchlake.suites.case import Message, Tool

# Some templates print today's date, which would give the same command another prompt each day.
_TODAY = re.compile(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""")
_FIXED_DATE = datetime(2025, 1, 1)
_PROBE_TOOL: Tool = {
    "type": "function",
    "function": {
        "name": "probe_tool",
        "description": "A probe.",
        "parameters": {
            "type": "object",
            "properties": {"text": {"type": "string", "description": "Text."}},
            "required": ["text"],
        },
    },
}


class Prompt(NamedTuple):
    text: str
    ids: list[int]


class Renderer:
    """A model's tokenizer with the chosen chat template. Training and generation share it."""

    def __init__(self, name: str, chosen: PromptFormat, arguments: Mapping[str, Json]) -> None:
        self._name, self._arguments = name, dict(arguments)
        self.format = chosen
        self.tokenizer, self.template, self.eos_ids = chosen.tokenizer, chosen.template, chosen.eos_ids
        for argument in self._arguments:
            if argument not in str(self.template):
                warn(f"The chat template of {name} never mentions {argument!r}, so it may have no effect.")

    @cached_property
    def takes_tools(self) -> bool:
        """Whether the template shows tools to the model. Many accept them and print nothing."""
        with suppress(BenchlakeError):
            if self.template is not None:
                return "probe_tool" in self._apply(
                    [{"role": "user", "content": "Hello"}], [_PROBE_TOOL], True
                )
        return False

    def render(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, ask: bool = True) -> Prompt:
        """With `ask` the prompt ends by opening the assistant's turn; without, it is a whole conversation."""
        if tools and not self.takes_tools:
            raise BenchlakeError(
                f"This prompt format of {self._name} cannot show tools. List them in the prompt."
            )
        bos = self.tokenizer.bos_token
        if self.template is None:
            text = "\n\n".join(_plain_text(message.get("content")) for message in messages)
            add_special_tokens = not (bos and text.startswith(bos))
        else:
            text = self._apply(messages, tools, ask)
            add_special_tokens = False
        with explained("Cannot tokenize the prompt"):
            ids = self.tokenizer.encode(text, add_special_tokens=add_special_tokens, verbose=False)
        if self.template is None and ids[-1:] == [self.tokenizer.eos_token_id]:
            # A tokenizer saved for training appends an end token, which would close the prompt.
            ids = ids if text.endswith(self.tokenizer.eos_token) or len(ids) == 1 else ids[:-1]
        if ids[:2] == [self.tokenizer.bos_token_id] * 2:
            raise BenchlakeError(
                f"The prompt starts with {bos} twice. Remove one from the template or the case."
            )
        return Prompt(text, ids)

    def decode(self, ids: Sequence[int]) -> str:
        """Special tokens are kept: tool calls are often marked with them."""
        return str(self.tokenizer.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False))

    def _apply(self, messages: Sequence[Message], tools: Sequence[Tool], ask: bool) -> str:
        with explained(f"The chat template of {self._name} cannot render the messages"):
            template = self.tokenizer.get_chat_template(tools=list(tools) or None)
            text = self.tokenizer.apply_chat_template(
                [_for_template(message) for message in messages],
                tools=list(tools) or None,
                chat_template=_TODAY.sub(_fixed_date, template),
                add_generation_prompt=ask,
                tokenize=False,
                **self._arguments,
            )
        return str(text)


def _fixed_date(call: re.Match[str]) -> str:
    """Windows has no `%-d` or `%-m`, which drop the leading zero. Both are 1 on the fixed date."""
    quote, pattern = call[1], re.sub(r"%-[dm]", "1", call[2])
    return f"{quote}{_FIXED_DATE:{pattern}}{quote}"


def _plain_text(content: Json) -> str:
    if isinstance(content, list):
        if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
            raise BenchlakeError("A message has a part that is not text, which a local run cannot send.")
        return "".join(part["text"] for part in content)
    return content or ""


def _for_template(message: Message) -> Message:
    """Templates expect text content, and a call's arguments as an object where OpenAI has JSON text."""
    adapted = {**message, "content": _plain_text(message.get("content"))}
    if calls := message.get("tool_calls"):
        adapted["tool_calls"] = [_with_parsed_arguments(call) for call in calls]
    return adapted


def _with_parsed_arguments(call: Json) -> Json:
    with suppress(KeyError, TypeError, ValueError):
        return {
            **call,
            "function": {**call["function"], "arguments": json.loads(call["function"]["arguments"])},
        }
    return call
