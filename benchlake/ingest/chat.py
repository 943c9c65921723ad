"""OpenAI-style messages and tools, checked, and the gold that a last assistant turn holds."""

import json
from collections.abc import Sequence

from benchlake.hashing import Json
from benchlake.ingest.columns import CellError
from benchlake.suites.case import Message, Tool


def check_messages(value: Json) -> list[Message]:
    if not isinstance(value, list) or not value:
        raise CellError('\'messages\' must be a list such as [{"role": "user", "content": "Hello"}]')
    for position, message in enumerate(value, 1):
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise CellError(f"message {position} must be an object with a 'role'")
        if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
            raise CellError(f"message {position} must have 'content' that is text")
    return value


def check_tools(value: Json) -> list[Tool]:
    """Tools in the OpenAI shape. A bare function, with no wrapper around it, is given one."""
    if not isinstance(value, list):
        raise CellError("'tools' must be a list of OpenAI-style tools")
    tools = []
    for position, tool in enumerate(value, 1):
        function = tool.get("function", tool) if isinstance(tool, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            raise CellError(f"tool {position} must be an object whose function has a 'name'")
        if function is tool:
            function = {key: item for key, item in tool.items() if key != "type"}
        tools.append({"type": "function", "function": function})
    return tools


def split_gold(messages: Sequence[Message]) -> tuple[list[Message], Json]:
    """The conversation before its last assistant turn, and that turn's calls or else its text."""
    turns = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    if not turns or turns[-1] == 0:
        raise CellError(
            "there is no 'target', and no assistant reply in 'messages' to take as the gold. Add one"
        )
    gold = messages[turns[-1]]
    calls = gold.get("tool_calls") or ([gold["function_call"]] if gold.get("function_call") else None)
    return list(messages[: turns[-1]]), read_calls(calls) if calls else content_text(gold.get("content"))


def read_calls(tool_calls: Json) -> list[dict[str, Json]]:
    """Calls as `{"name", "arguments"}`, whether the arguments came as an object or as JSON text."""
    calls = []
    for call in tool_calls if isinstance(tool_calls, list) else [tool_calls]:
        function = call.get("function", call) if isinstance(call, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            raise CellError("each of the gold's 'tool_calls' must name a function")
        arguments = function.get("arguments") or {}
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments)
            except (ValueError, RecursionError):
                arguments = None
        if not isinstance(arguments, dict):
            raise CellError(f"the arguments of the gold call to {function['name']!r} must be a JSON object")
        calls.append({"name": function["name"], "arguments": arguments})
    return calls


def content_text(content: Json) -> str:
    """The text of a message whose content is text or a list of parts."""
    if isinstance(content, list):
        texts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return "" if content is None else str(content)
