"""A row of `patch_examples` in words."""

import json

from benchlake.hashing import Json
from benchlake.warehouse.query.result import Row

_REQUEST_LENGTH = 400


def in_words(example: Row) -> Row:
    """The case with its instruction, request and gold as text. Each is None where the suite is not open."""
    messages = json.loads(example["messages"] or "[]")
    system = [message for message in messages[:-1] if message.get("role") in ("system", "developer")]
    return {
        **{key: example[key] for key in ("suite", "case_id", "base_output", "output")},
        **{key: example[key] for key in ("is_base_correct", "is_correct")},
        "instruction": "\n".join(_text(message.get("content")) for message in system) or None,
        "request": ending(_text(messages[-1].get("content")), _REQUEST_LENGTH) if messages else None,
        "gold": example["target"] and _text(json.loads(example["target"])),
    }


def ending(text: str, length: int) -> str:
    """A long prompt's question comes last, after its worked examples."""
    return text if len(text) <= length else f"…{text[1 - length :]}"


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
