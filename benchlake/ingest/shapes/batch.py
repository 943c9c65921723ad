"""A line of OpenAI's or vLLM's batch output, as a row of predictions."""

from collections.abc import Iterator

from benchlake.hashing import Json
from benchlake.ingest.chat import content_text
from benchlake.ingest.columns import CellError
from benchlake.ingest.files.tables import Row

COLUMNS = ("custom_id", "response", "model")


def is_batch_line(row: Row) -> bool:
    return row.keys() >= {"custom_id", "response"} and not isinstance(row["response"], str)


def batch_rows(row: Row) -> Iterator[Row]:
    """The line with the fields of a prediction added. Each of several choices is a trial."""
    try:
        response = row.get("response") or {}
        body = response.get("body", response) or {}
        usage, status = body.get("usage") or {}, response.get("status_code", 200)
        shared = {**row, "id": row.get("custom_id"), "model": body.get("model"), "output": None}
        if error := row.get("error") or body.get("error") or (float(status) != 200 and f"HTTP {status}"):
            yield {**shared, "error": error.get("message") or error if isinstance(error, dict) else error}
            return
        shared["prompt_tokens"] = usage.get("prompt_tokens", usage.get("input_tokens"))
        replies = [_chat_reply(choice) for choice in body["choices"]] if "choices" in body else [_reply(body)]
        if len(replies) == 1:
            replies[0]["generated_tokens"] = usage.get("completion_tokens", usage.get("output_tokens"))
        for trial, reply in enumerate(replies or [{"error": "The response has no choices."}]):
            yield {**shared, **reply, "trial": trial}
    except (AttributeError, LookupError, TypeError, ValueError):
        raise CellError(
            "'response' is not a completion, a chat completion or a response. Check the file"
        ) from None


def _chat_reply(choice: Json) -> Row:
    message = choice.get("message") or {"content": choice["text"]}
    return {
        "output": content_text(message.get("content") or message.get("refusal")),
        "tool_calls": message.get("tool_calls") or None,
        "reasoning_content": message.get("reasoning_content") or message.get("reasoning"),
        "finish_reason": choice.get("finish_reason"),
    }


def _reply(body: Json) -> Row:
    """A reply of the Responses API."""
    texts = [content_text(item["content"]) for item in body["output"] if item["type"] == "message"]
    calls = [
        {"type": "function", "function": {"name": item["name"], "arguments": item["arguments"]}}
        for item in body["output"]
        if item["type"] == "function_call"
    ]
    reason = (body.get("incomplete_details") or {}).get("reason", "stop")
    finish_reason = "length" if reason == "max_output_tokens" else reason
    return {"output": "\n".join(texts), "tool_calls": calls or None, "finish_reason": finish_reason}
