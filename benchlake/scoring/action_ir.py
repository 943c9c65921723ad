"""The `action-ir` scorer: one JSON object that decides whether to act, and gives the calls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, compact_json
from benchlake.scoring.calls import Call, aligned, argument_counts, call_fields, calls_failure
from benchlake.scoring.fields import compare_fields, first_difference
from benchlake.scoring.outputs import read_object, unfinished
from benchlake.scoring.strict_json import gold_object, value_text
from benchlake.scoring.task import Task, ToolUse
from benchlake.scoring.tool_schemas import call_problem, check_tools
from benchlake.scoring.verdict import Options, Output, Verdict
from benchlake.suites.case import Case, Tool

KEYS = {
    "CALL": ("decision", "mode", "calls"),
    "CONFIRM": ("decision", "mode", "calls"),
    "CLARIFY": ("decision", "missing"),
    "ABSTAIN": ("decision",),
}
MODES = ("SINGLE", "SERIAL", "PARALLEL")
INSTRUCTION = """\
Reply with one JSON object and nothing else, in one of these forms:
{"decision":"CALL","mode":MODE,"calls":[{"tool":NAME,"args":{...}}]} to act now
{"decision":"CONFIRM","mode":MODE,"calls":[...]} to propose calls and wait for approval
{"decision":"CLARIFY","missing":[sorted names]} if required arguments are missing
{"decision":"ABSTAIN"} if no tool fits
MODE is "SINGLE" for one call, "SERIAL" for calls in order, "PARALLEL" for calls in any order."""


class _Action(NamedTuple):
    """As much of an object as can be compared, whether or not it is valid."""

    head: dict[str, str]
    calls: list[Call]
    is_ordered: bool

    def fields(self, is_ordered: bool) -> dict[str, str]:
        return self.head | call_fields(self.calls, is_ordered)


def score(case: Case, output: Output, options: Options) -> Verdict:
    answer, detail = read_object(output)
    gold, actual = _action(case.target), _action(answer or {})
    if answer is None:
        failure: str | None = "unparseable"
    elif not _is_identical(answer, case.target) and (problem := _problem(answer, case.tools)):
        failure, detail = "schema", f"The output is not a valid action: {problem}."
    else:
        failure = _mismatch(gold, actual)
    is_valid = failure not in ("unparseable", "schema")
    expected = gold.fields(gold.is_ordered)
    fields = compare_fields(expected, actual.fields(gold.is_ordered) if failure else expected)
    if failure and is_valid:
        detail = first_difference(fields)
    failure = unfinished(output) or failure
    is_call = answer is not None and answer.get("decision") == "CALL"
    return Verdict(
        score=0.0 if failure else 1.0,
        failure=failure,
        is_parsed=answer is not None,
        is_valid=is_valid,
        is_false_action=None if case.target["decision"] == "CALL" else is_call,
        arguments=argument_counts(
            aligned(gold.calls, gold.is_ordered), aligned(actual.calls, actual.is_ordered) if is_valid else ()
        ),
        fields=fields,
        detail=detail,
    )


def prepare(case: Case) -> Case:
    check_tools(case)
    gold = gold_object(case)
    if problem := _problem(gold, case.tools):
        raise BenchlakeError(
            f"The target of case {case.id!r} is not a valid action: {problem}. Mend the target or the tools."
        )
    gold = in_reading_order(gold)
    scenario = gold["calls"][0]["tool"] if "calls" in gold else gold["decision"]
    return replace(case, target=gold, scenario=case.scenario or scenario)


def in_reading_order(action: dict[str, Json]) -> dict[str, Json]:
    """A valid action with its keys as a model should write them: the decision first, each tool first."""
    ordered = {key: action[key] for key in KEYS[action["decision"]]}
    if "calls" in ordered:
        ordered["calls"] = [{"tool": call["tool"], "args": call["args"]} for call in ordered["calls"]]
    return ordered


def _is_identical(answer: dict[str, Json], gold: dict[str, Json]) -> bool:
    """The gold was validated when its suite was added, so its copy need not be. `repr` tells 1 from 1.0."""
    return answer == gold and repr(answer) == repr(gold)


def _problem(action: dict[str, Json], tools: Sequence[Tool]) -> str | None:
    decision = action.get("decision")
    if not isinstance(decision, str) or decision not in KEYS:
        return f"the decision must be one of {', '.join(KEYS)}"
    if action.keys() != set(KEYS[decision]):
        return f"{decision} takes exactly the keys {', '.join(KEYS[decision])}"
    if decision == "CLARIFY":
        names = action["missing"]
        are_names = isinstance(names, list) and names and all(isinstance(n, str) and n for n in names)
        if not are_names or names != sorted(set(names)):
            return "missing must be a non-empty list of distinct names in code-point order"
    return _calls_problem(action["mode"], action["calls"], tools) if "calls" in action else None


def _calls_problem(mode: Json, calls: Json, tools: Sequence[Tool]) -> str | None:
    if mode not in MODES:
        return f"the mode must be one of {', '.join(MODES)}"
    if not isinstance(calls, list) or not calls:
        return "calls must be a non-empty list"
    if mode == "SINGLE" and len(calls) > 1:
        return "SINGLE takes exactly one call"
    for call in calls:
        if not _is_call(call) or len(call) != 2:
            return "each call takes exactly a tool's name under tool and an object under args"
        if problem := call_problem(call["tool"], call["args"], tools):
            return problem
    return None


def _is_call(call: Json) -> bool:
    return isinstance(call, dict) and isinstance(call.get("tool"), str) and isinstance(call.get("args"), dict)


def _action(action: dict[str, Json]) -> _Action:
    calls = action.get("calls")
    return _Action(
        {key: value_text(action[key]) for key in ("decision", "mode", "missing") if key in action},
        [Call.of(c["tool"], c["args"]) for c in calls if _is_call(c)] if isinstance(calls, list) else [],
        action.get("mode") != "PARALLEL",
    )


def _mismatch(gold: _Action, actual: _Action) -> str | None:
    if gold.head == actual.head:
        return calls_failure(gold.calls, actual.calls, gold.is_ordered)
    if gold.head["decision"] != actual.head["decision"]:
        return "wrong_decision"
    return "wrong_calls" if gold.calls else "wrong_arguments"


TASK = Task(
    name="action-ir",
    version="1",
    definition=(
        "A case is correct when generation finished, the whole output is one valid JSON action, and its "
        "decision, its mode and every call equal the gold. Nothing is extracted or repaired. Empty, "
        "unparseable and truncated outputs are wrong, and every case counts."
    ),
    score=score,
    prepare=prepare,
    instruction=lambda suite: INSTRUCTION,
    # A chat template's tool section asks for the model's own call syntax, which Action IR is not.
    tools=ToolUse(prefers_prompt=True),
    gold_text=lambda case: compact_json(case.target),
)
