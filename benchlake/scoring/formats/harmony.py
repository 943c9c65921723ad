"""gpt-oss's Harmony format: a reply is several messages, each with a channel and perhaps a recipient."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchlake.scoring.formats.call import MalformedCall, ToolCall, checked_call, read_json
from benchlake.suites.case import Tool

_END = re.compile(r"<\|(?:end|call|return)\|>")
_CHANNEL = re.compile(r"<\|channel\|>\s*+(\w++)")
_RECIPIENT = re.compile(r"\bto=([^\s<]*+)")


class HarmonyMessage(NamedTuple):
    header: str
    content: str | None
    """None where the reply ends before the header does."""

    @property
    def recipient(self) -> str | None:
        """The tool that the message calls. It may stand before or after the channel."""
        found = _RECIPIENT.search(self.header)
        return found[1] if found and found[1] != "assistant" else None

    @property
    def is_reasoning(self) -> bool:
        found = _CHANNEL.search(self.header)
        return found is not None and found[1] == "analysis" and self.recipient is None


def harmony_messages(text: str) -> Iterator[HarmonyMessage]:
    for message in _END.split(text):
        header, marker, content = message.partition("<|message|>")
        if marker or "<|channel|>" in header or "to=functions." in header:
            yield HarmonyMessage(header, content if marker else None)


def parse_harmony(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    calls = []
    for message in harmony_messages(text):
        if message.recipient is None:
            continue
        if message.content is None:
            raise MalformedCall("<|message|> is expected after a call's recipient")
        calls.append(checked_call(message.recipient.removeprefix("functions."), read_json(message.content)))
    return calls
