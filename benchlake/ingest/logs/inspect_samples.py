"""One sample of an Inspect log as a case, an output and its scores."""

import json
from collections.abc import Mapping

from benchlake.hashing import Json, sha256_text
from benchlake.ingest.chat import content_text
from benchlake.ingest.logs.log import Sample, count, number, with_choices
from benchlake.ingest.redaction import public_facts, redact_text
from benchlake.scoring.verdict import Fault, Output
from benchlake.suites.case import Case, Message

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_ATTACHMENT = "attachment://"
_LONGEST_TAG = 80
_NETWORK_ERRORS = ("RateLimit", "APIConnection", "APITimeout", "ConnectError", "InternalServer", "Overloaded")


def read_sample(sample: Json, cluster: str | None) -> Sample:
    """`cluster` names the metadata by which the log clusters its standard error."""
    attachments, metadata = sample.get("attachments") or {}, sample.get("metadata") or {}
    given = sample["input"]
    messages = [{"role": "user", "content": given}] if isinstance(given, str) else given
    messages = [_message(message, attachments) for message in messages]
    if messages:
        messages[-1]["content"] = with_choices(messages[-1]["content"], sample.get("choices"))
    target = sample.get("target", "")
    case = Case(
        id=str(sample["id"]),
        messages=messages,
        target=target[0] if isinstance(target, list) and len(target) == 1 else target,
        family=str(metadata[cluster]) if cluster in metadata else None,
        tags=_tags(metadata),
    )
    scores = _scores(sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else {}))
    return Sample(case, _output(sample, attachments, is_scored=bool(scores)), scores)


def _scores(scores: Mapping[str, Json]) -> dict[str, float]:
    values: dict[str, Json] = {}
    for scorer, score in scores.items():
        value = score.get("value")
        values |= (
            {f"{scorer}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {scorer: value}
        )
    return {metric: score for metric, value in values.items() if (score := _as_number(value)) is not None}


def _as_number(value: Json) -> float | None:
    """Inspect's own reading of a score, except that what it cannot read is unscored here, not 0."""
    if not isinstance(value, str):
        return number(value)
    try:
        return number(float(value))
    except ValueError:
        return _GRADES.get(value, _WORDS.get(value.lower()))


def _tags(metadata: Mapping[str, Json]) -> dict[str, str]:
    """Metadata that can name a slice: short text, whole numbers and flags."""
    facts = public_facts({name: value for name, value in metadata.items() if isinstance(value, str | int)})
    tags = {name: value if isinstance(value, str) else json.dumps(value) for name, value in facts.items()}
    return {name: text for name, text in tags.items() if 0 < len(text) <= _LONGEST_TAG}


def _output(sample: Json, attachments: Mapping[str, str], is_scored: bool) -> Output:
    output = sample.get("output") or {}
    choice = (output.get("choices") or [{}])[0]
    reply = _message(choice["message"], attachments) if choice.get("message") else {}
    usage, seconds = output.get("usage") or {}, number(output.get("time"))
    error = sample.get("error") or output.get("error")
    error = str(error.get("message")) if isinstance(error, dict) else error
    fault: Fault | None = None
    if error and not is_scored:
        fault = "infrastructure" if any(name in error for name in _NETWORK_ERRORS) else "generation"
    turns = [_message(message, attachments) for message in sample.get("messages") or ()]
    roles = [turn["role"] for turn in turns]
    is_episode = "tool" in roles or roles.count("assistant") > 1
    stop = choice.get("stop_reason")
    return Output(
        case_id=str(sample["id"]),
        text=reply.get("content", output.get("completion") or None),
        trial=max(int(sample.get("epoch", 1)) - 1, 0),
        finish_reason="length" if stop in ("max_tokens", "model_length") else stop and str(stop),
        fault=fault,
        error=redact_text(error) if error else None,
        tool_calls=_json(reply["tool_calls"]) if "tool_calls" in reply else None,
        reasoning=_reasoning(choice.get("message") or {}, attachments),
        transcript=_json(turns) if is_episode else None,
        prompt=_json(turns[: roles.index("assistant")] if "assistant" in roles else turns) if turns else None,
        prompt_tokens=count(usage.get("input_tokens")),
        generated_tokens=count(usage.get("output_tokens")),
        latency_ms=None if seconds is None else seconds * 1000,
    )


def _message(message: Json, attachments: Mapping[str, str]) -> Message:
    """An OpenAI-style message, without the random id that Inspect gives it in each run."""
    content = message.get("content")
    parts = content if isinstance(content, list) else [content or ""]
    texts = [_resolved(_part_text(part), attachments) for part in parts if not _is_reasoning(part)]
    plain = {"role": message["role"], "content": content_text(texts)}
    if calls := message.get("tool_calls"):
        plain["tool_calls"] = [
            {
                "id": call.get("id"),
                "type": "function",
                "function": {"name": call["function"], "arguments": _json(call.get("arguments") or {})},
            }
            for call in calls
        ]
    return plain | ({"tool_call_id": message["tool_call_id"]} if message.get("tool_call_id") else {})


def _part_text(part: Json) -> str:
    if isinstance(part, str):
        return part
    kind = part.get("type", "text")
    # A picture or a sound stands in as its hash, so that cases that differ only in it stay apart.
    return (
        str(part.get("text", "")) if kind == "text" else f"[{kind} {sha256_text(_json(part.get(kind)))[:16]}]"
    )


def _is_reasoning(part: Json) -> bool:
    return isinstance(part, dict) and part.get("type") == "reasoning"


def _reasoning(message: Json, attachments: Mapping[str, str]) -> str | None:
    parts = filter(_is_reasoning, message["content"] if isinstance(message.get("content"), list) else ())
    texts = (part.get("summary") if part.get("redacted") else part.get("reasoning") for part in parts)
    return "\n".join(_resolved(text, attachments) for text in texts if text) or None


def _resolved(text: str, attachments: Mapping[str, str]) -> str:
    return attachments.get(text.removeprefix(_ATTACHMENT), text) if text.startswith(_ATTACHMENT) else text


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
