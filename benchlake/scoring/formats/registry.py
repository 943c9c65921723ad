"""The call formats by name, the reading of one output, and the detection of a run's format."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeAlias

from benchlake.console import warn
from benchlake.errors import BenchlakeError, suggest
from benchlake.scoring.formats.call import MAX_REPLY, CallFormat, MalformedCall, ToolCall
from benchlake.scoring.formats.gemma import FUNCTION_GEMMA, GEMMA_4, parse_gemma
from benchlake.scoring.formats.harmony import parse_harmony
from benchlake.scoring.formats.json_calls import (
    parse_granite,
    parse_hermes,
    parse_json_list,
    parse_llama3,
    parse_mistral,
    parse_openai,
)
from benchlake.scoring.formats.python_calls import parse_olmo3, parse_python
from benchlake.scoring.formats.reasoning import without_reasoning
from benchlake.scoring.formats.xml_calls import parse_minicpm5, parse_qwen_xml
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Tool

Reader: TypeAlias = Callable[[Output, str], Sequence[object]]

_HERMES_MARKERS = ("<tool_call>", "</tool_call>")
# Detection gives a tie to the earlier one.
FORMATS = {
    "json": CallFormat(1, parse_json_list),
    "hermes": CallFormat(1, parse_hermes, _HERMES_MARKERS),
    "smollm": CallFormat(1, parse_hermes, _HERMES_MARKERS),
    "qwen-xml": CallFormat(1, parse_qwen_xml, (*_HERMES_MARKERS, "<function=", "</function>")),
    "llama3": CallFormat(1, parse_llama3, ("<|python_tag|>",)),
    "mistral": CallFormat(1, parse_mistral, ("[TOOL_CALLS]",)),
    "functiongemma": CallFormat(1, partial(parse_gemma, FUNCTION_GEMMA), FUNCTION_GEMMA),
    "python": CallFormat(1, parse_python, ("<|tool_call_start|>", "<|tool_call_end|>", "<|python_")),
    "openai": CallFormat(1, parse_openai),
    "gemma4": CallFormat(1, partial(parse_gemma, GEMMA_4), GEMMA_4),
    "harmony": CallFormat(1, parse_harmony, ("to=functions.",)),
    "olmo3": CallFormat(1, parse_olmo3, ("<function_calls>", "</function_calls>")),
    "minicpm5": CallFormat(1, parse_minicpm5, ("<function name", "</function>")),
    "granite": CallFormat(1, parse_granite, ("<|tool_call|>",)),
}

_DETECTION_SAMPLE = 300
_MARKERS = {
    "<function=": "qwen-xml",
    "<tool_call>": "hermes",
    "[TOOL_CALLS]": "mistral",
    "<start_function_call>": "functiongemma",
    "<|tool_call_start|>": "python",
    "<|python_tag|>": "llama3",
    "<|tool_call>": "gemma4",
    "to=functions.": "harmony",
    "<function_calls>": "olmo3",
    "<function name=": "minicpm5",
    "<|tool_call|>": "granite",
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
