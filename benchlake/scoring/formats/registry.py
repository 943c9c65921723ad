"""The call formats by name, the reading of one output, and the detection of a run's format."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from benchlake.console import warn
from benchlake.errors import BenchlakeError, suggest
from benchlake.scoring.formats.call import MAX_REPLY, CallFormat, MalformedCall, ToolCall
from benchlake.scoring.formats.function_gemma import parse_function_gemma
from benchlake.scoring.formats.json_calls import (
    parse_hermes,
    parse_json_list,
    parse_llama3,
    parse_mistral,
    parse_openai,
)
from benchlake.scoring.formats.python_calls import parse_python
from benchlake.scoring.formats.qwen_xml import parse_qwen_xml
from benchlake.scoring.formats.reasoning import without_reasoning
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Tool

Reader: TypeAlias = Callable[[Output, str], Sequence[object]]

# Detection gives a tie to the earlier one.
FORMATS = {
    "json": CallFormat(1, parse_json_list),
    "hermes": CallFormat(1, parse_hermes),
    "smollm": CallFormat(1, parse_hermes),
    "qwen-xml": CallFormat(1, parse_qwen_xml),
    "llama3": CallFormat(1, parse_llama3),
    "mistral": CallFormat(1, parse_mistral),
    "functiongemma": CallFormat(1, parse_function_gemma),
    "python": CallFormat(1, parse_python),
    "openai": CallFormat(1, parse_openai),
}

_DETECTION_SAMPLE = 300
_MARKERS = {
    "<function=": "qwen-xml",
    "<tool_call>": "hermes",
    "[TOOL_CALLS]": "mistral",
    "<start_function_call>": "functiongemma",
    "<|tool_call_start|>": "python",
    "<|python_tag|>": "llama3",
}


def find_format(name: str) -> CallFormat:
    if name not in FORMATS:
        raise BenchlakeError(f"There is no call format named {name!r}.{suggest(name, FORMATS)}")
    return FORMATS[name]


def read_calls(output: Output, call_format: str, tools: Sequence[Tool] = ()) -> list[ToolCall]:
    """The calls in an output. A server's own `tool_calls` come before anything in the text."""
    if has_structured_calls(output):
        call_format, text = "openai", output.tool_calls or ""
    else:
        text = without_reasoning(output.text or "")
    if len(text) > MAX_REPLY:
        raise MalformedCall(f"it is longer than {MAX_REPLY:,} characters")
    return FORMATS[call_format].parse(text, tools)


def has_structured_calls(output: Output) -> bool:
    return output.tool_calls not in (None, "", "[]", "null")


def detect_format(outputs: Sequence[Output]) -> str:
    """The format in which most outputs are calls. One format then reads the whole run, as a server would."""
    if any(map(has_structured_calls, outputs)):
        return "openai"
    counts = count_read(outputs, FORMATS, read_calls)
    best = max(counts, key=lambda name: counts[name])
    return best if counts[best] else marked_format(outputs) or "json"


def warn_of_better_format(outputs: Sequence[Output], chosen: str, read: Reader) -> None:
    """A wrong format gives a low score and no error, so say when another reads far more of the replies."""
    counts = count_read(outputs, FORMATS, read)
    best = max(counts, key=lambda name: counts[name])
    if counts[best] > 2 * counts.get(chosen, 0) and not any(map(has_structured_calls, outputs)):
        warn(
            f"The replies are read in the {chosen} format, which finds calls in {counts.get(chosen, 0)} of "
            f"those sampled; {best} finds them in {counts[best]}. If that is how this model is meant to "
            f"answer, use --call-format {best}."
        )


def count_read(outputs: Sequence[Output], names: Iterable[str], read: Reader) -> dict[str, int]:
    """In how many of an even sample of the outputs each format finds a call."""
    # Every format needs one of these characters, so prose alone cannot crowd the calls out of the sample.
    likely = [output for output in outputs if any(mark in (output.text or "") for mark in "({<")]
    likely.sort(key=lambda output: (output.case_id, output.trial))
    counts = dict.fromkeys(names, 0)
    for output in likely[:: len(likely) // _DETECTION_SAMPLE + 1]:
        for name in counts:
            try:
                counts[name] += bool(read(output, name))
            except MalformedCall:
                continue
    return counts


def marked_format(outputs: Sequence[Output]) -> str | None:
    """Where no output is a whole call, a marker still shows which format the broken ones attempt."""
    texts = [output.text or "" for output in outputs]
    return next((name for mark, name in _MARKERS.items() if any(mark in text for text in texts)), None)
