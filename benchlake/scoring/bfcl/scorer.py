"""The `bfcl` scorer: the official verdict, with benchlake's failure classes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from benchlake.errors import BenchlakeError, suggest
from benchlake.scoring.bfcl.categories import SINGLE_TURN, VERSIONS, category_of
from benchlake.scoring.bfcl.decoding import OWN_RULES, decode
from benchlake.scoring.bfcl.gold import gold_text, gold_turn
from benchlake.scoring.bfcl.matching import Mismatch, expected_calls, mismatch
from benchlake.scoring.bfcl.presentation import bfcl_tools
from benchlake.scoring.bfcl.values import TYPES
from benchlake.scoring.formats import registry
from benchlake.scoring.formats.call import MalformedCall, ToolCall
from benchlake.scoring.formats.reasoning import without_reasoning
from benchlake.scoring.formats.unread import note_unread_calls
from benchlake.scoring.outputs import unfinished, was_blocked
from benchlake.scoring.prompt_texts import json_listing
from benchlake.scoring.task import Task, ToolUse
from benchlake.scoring.verdict import Options, Output, Verdict
from benchlake.suites.case import Case

_CHOICES = {"function_names": ("dotted", "underscored"), "reasoning": ("set-aside", "kept")}


def score(case: Case, output: Output, options: Options) -> Verdict:
    expects = category_of(case).expects
    calls, error = _decoded(case, output, options)
    problem: Mismatch | None
    if expects == "no_call":
        problem = Mismatch("wrong_decision", "No function fits, yet one was called.") if calls else None
    elif not calls:
        problem = error or Mismatch("wrong_decision", "A call was expected, and none was made.")
    elif expects == "any_call":
        problem = None
    else:
        problem = mismatch(case, calls, options.get("function_names") == "underscored")
    # BFCL passes a failed or cut-off generation wherever its text would pass, and figures must match. The
    # views count those passes. A case that was lost to an outage here, or has no output at all, was never
    # put to the test and cannot pass. An imported result file keeps its error message as the text.
    is_untested = output.fault == "missing" or (output.fault == "infrastructure" and output.text is None)
    is_wrong = problem is not None or is_untested or was_blocked(output)
    is_parsed = not output.fault and error is None
    return Verdict(
        score=0.0 if is_wrong else 1.0,
        failure=(unfinished(output) or (problem and problem.failure) or None) if is_wrong else None,
        is_parsed=is_parsed,
        is_false_action=bool(calls) if expects == "no_call" else None,
        detail=problem.detail if problem and not output.fault else None,
    )


def _decoded(case: Case, output: Output, options: Options) -> tuple[list[ToolCall], Mismatch | None]:
    """The calls, or else why a reply that attempts one yields none. A reply in words gives neither."""
    if output.fault:
        return [], None
    call_format = options.get("call_format") or detect_format([output])
    reason = "BFCL's decoder finds none in it"
    try:
        calls = decode(
            output,
            call_format,
            case.target["version"],
            category_of(case).language,
            partial(
                bfcl_tools, case, is_native=True, keeps_dots=options.get("function_names") != "underscored"
            ),
            keeps_reasoning=options.get("reasoning") == "kept",
        )
    except MalformedCall as error:
        calls, reason = [], str(error)
    if calls or not _attempts_call(output, call_format):
        return calls, None
    return [], Mismatch("unparseable", f"The output is not a call in the {call_format} format: {reason}.")


def _attempts_call(output: Output, call_format: str) -> bool:
    try:
        return bool(registry.read_calls(output, call_format))
    except MalformedCall:
        return True


def detect_format(outputs: Sequence[Output]) -> str:
    """The makers' decoders come first: another parser is taken only where it reads far more."""
    if any(map(registry.has_structured_calls, outputs)):
        return "openai"
    counts = registry.count_read(outputs, dict.fromkeys([*OWN_RULES, *registry.FORMATS]), decode)
    best = max(counts, key=lambda name: counts[name] * (2 if name in OWN_RULES else 1))
    return best if counts[best] else registry.marked_format(outputs) or "python"


def detect_options(outputs: Sequence[Output], options: Options) -> Options:
    for key, known in _CHOICES.items():
        if options.get(key, known[0]) not in known:
            raise BenchlakeError(
                f"The option {key} cannot be {options[key]!r}.{suggest(options[key], known)}"
            )
    name = options.get("call_format", "auto")
    if name == "auto":
        name = detect_format(outputs)
    elif registry.find_format(name) and "call_format_version" not in options:
        registry.warn_of_better_format(outputs, name, decode)
    version = str(registry.FORMATS[name].version)
    found = {"function_names": "dotted", **options, "call_format": name, "call_format_version": version}
    if "call_format_version" in options:
        return found
    n_thought = sum(_is_read_from_reasoning(output, name) for output in outputs)
    thought = {"calls_in_reasoning": str(n_thought)} if n_thought else {}
    # In the makers' result files their handler chose the syntax, so a few strays are the model's mistakes.
    tolerated = len(outputs) // 100 if options.get("reasoning") == "kept" else 0
    return {**found, **note_unread_calls(outputs, name, decode, tolerated), **thought}


def _is_read_from_reasoning(output: Output, call_format: str) -> bool:
    """BFCL reads a reasoning block that never closes, which a server that splits reasoning off would hide."""
    if not output.text or without_reasoning(output.text) or registry.has_structured_calls(output):
        return False
    try:
        return bool(decode(output, call_format))
    except MalformedCall:
        return False


def prepare(case: Case) -> Case:
    try:
        problem = _problem(case)
    except (KeyError, IndexError, TypeError, AttributeError, StopIteration):
        problem = "its functions or its answer are not in BFCL's shape"
    if problem:
        raise BenchlakeError(
            f"Case {case.id!r} cannot be scored by bfcl: {problem}. Mend it, or, for cases of your own, use "
            "--scorer tool-calls."
        )
    return case if case.scenario else replace(case, scenario=case.target["category"])


def _problem(case: Case) -> str | None:
    if case.target["version"] not in VERSIONS or case.target["category"] not in SINGLE_TURN:
        return "its version or category is unknown"
    bfcl_tools(case, is_native=True)
    for function, accepted in expected_calls(case) if category_of(case).has_answers else ():
        if not all(isinstance(values, list) for values in accepted.values()):
            return "each argument of its answer must be a list of accepted values"
        for schema in function["parameters"]["properties"].values():
            for declared in (schema["type"], schema.get("items", {}).get("type", "any")):
                if declared not in TYPES:
                    return f"{function['name']} declares the unknown type {declared!r}"
    return None


TASK = Task(
    name="bfcl",
    version="1",
    definition=(
        "A case is correct by the rules of the Berkeley Function Calling Leaderboard: the calls match an "
        "accepted answer in number, name, argument types and values, with strings compared loosely. "
        "Irrelevance passes when no call can be decoded, and relevance when one can, so a failed or "
        "truncated generation passes irrelevance; such passes are counted beside the score."
    ),
    score=score,
    prepare=prepare,
    tools=ToolUse(
        "python",
        present=bfcl_tools,
        listing=json_listing,
        options=lambda is_native: {"function_names": "underscored" if is_native else "dotted"},
        gold_turn=gold_turn,
    ),
    gold_text=gold_text,
    detect_options=detect_options,
)
