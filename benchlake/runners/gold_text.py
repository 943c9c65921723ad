"""A case's gold answer as a model should write it, for training and for worked examples."""

import json

from benchlake.hashing import compact_json
from benchlake.suites.case import Case, Message

NO_CALL = "I will not call a function for that."


def gold_text(case: Case, scorer: str) -> str:
    if isinstance(case.target, str):
        return case.target
    if scorer == "action-ir":
        return compact_json(case.target)  # As the default prompt shows it.
    if scorer == "tool-calls":
        calls = _calls(case)
        return json.dumps(calls, ensure_ascii=False) if calls else NO_CALL
    return json.dumps(case.target, ensure_ascii=False)


def gold_turn(case: Case) -> Message:
    """The gold of a `tool-calls` case as an assistant's message, which a chat template can write natively."""
    calls = [
        {"id": f"call{number:05}", "type": "function", "function": call}
        for number, call in enumerate(_calls(case))
    ]
    return {"role": "assistant", "content": "", "tool_calls": calls} if calls else _said(NO_CALL)


def last_request(case: Case) -> str:
    """The text of the last user message."""
    content = next((m.get("content") for m in reversed(case.messages) if m.get("role") == "user"), "")
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if isinstance(part, dict))
    return str(content or "")


def _said(text: str) -> Message:
    return {"role": "assistant", "content": text}


def _calls(case: Case) -> list[Message]:
    calls = case.target["calls"] if case.target["decision"] == "CALL" else []
    return [{"name": call["tool"], "arguments": call["args"]} for call in calls]
