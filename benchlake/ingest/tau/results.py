"""What both formats are read into."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case, Message

MAX_TRIALS = 1000
SUCCESS_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class Results:
    path: Path
    version: str
    domain: str | None
    tasks: Mapping[str, Case]
    """The tasks that the file defines, in its order."""
    episodes: Sequence[Output]
    planned_tasks: Sequence[str] | None = None
    """The tasks that the run set out to play, where the file says so."""
    planned_trials: int | None = None
    caveats: Sequence[str] = ()
    agent: str | None = None
    user_simulator: str | None = None
    decoding: Mapping[str, Json] = field(default_factory=dict)
    details: Mapping[str, Json] = field(default_factory=dict)


def task_id(value: Json, where: str) -> str:
    value = _whole(value)
    if type(value) not in (int, str) or value == "":
        raise BenchlakeError(f"{where}: the task's id is {_shown(value)}. It must be a whole number or text.")
    return str(value)


def trial_number(value: Json, where: str) -> int:
    value = _whole(value)
    if value is not None and not (type(value) is int and 0 <= value < MAX_TRIALS):
        raise BenchlakeError(
            f"{where}: the trial is {_shown(value)}. It must be a whole number below {MAX_TRIALS:,}."
        )
    return value or 0


def success(reward: Json, where: str) -> float | None:
    """tau-bench gives no partial credit: an episode passes with a reward within 1e-6 of 1."""
    if reward is None:
        return None
    if type(reward) not in (int, float) or not -1 <= reward <= 1 + SUCCESS_TOLERANCE:
        raise BenchlakeError(f"{where}: the reward is {_shown(reward)}. It must be a number from 0 to 1.")
    return float(reward >= 1 - SUCCESS_TOLERANCE)


def openai_messages(messages: Json) -> list[Message]:
    """Both formats' messages in OpenAI's shape, without costs, raw replies and other bookkeeping."""
    converted = []
    for message in objects(messages):
        if "tool_messages" in message:
            converted += openai_messages(message["tool_messages"])
            continue
        content = message.get("content")
        entry: Message = {
            "role": str(message.get("role")),
            "content": None if content is None else as_text(content),
        }
        if calls := objects(message.get("tool_calls")):
            entry["tool_calls"] = [_openai_call(call) for call in calls]
        if entry["role"] == "tool":
            entry["tool_call_id"] = as_text(message.get("tool_call_id") or message.get("id") or "")
        converted.append(entry)
    return converted


def last_words(messages: Sequence[Message]) -> str:
    """The agent's last message to the user, which stands for the episode in lists."""
    said = (each["content"] for each in reversed(messages) if each["role"] == "assistant" and each["content"])
    return next(said, "")


def mapping(value: Json) -> dict[str, Json]:
    """Submitted files drop or null any optional part."""
    return value if isinstance(value, dict) else {}


def items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def objects(value: Json) -> list[dict[str, Json]]:
    return [item for item in items(value) if isinstance(item, dict)]


def number(value: Json) -> float | None:
    return value if type(value) in (int, float) and abs(value) < 2**53 and math.isfinite(value) else None


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _openai_call(call: dict[str, Json]) -> dict[str, Json]:
    function = mapping(call.get("function")) or call
    return {
        "id": as_text(call.get("id") or ""),
        "type": "function",
        "function": {"name": as_text(function.get("name")), "arguments": as_text(function.get("arguments"))},
    }


def _whole(value: Json) -> Json:
    """A file that went through a data frame has 12.0 for 12."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _shown(value: Json) -> str:
    return "missing" if value is None else json.dumps(value)[:60]
