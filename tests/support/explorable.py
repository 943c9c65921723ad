"""A workspace with every kind of evidence that the case browser shows, and verdicts known by arithmetic."""

import json
import random

from benchlake.jobs.imports import import_paths
from benchlake.jobs.init import init_workspace
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import store_run
from benchlake.warehouse.evidence.suites import store_suite
from tests.support.bfcl_files import CATEGORIES, scoring, write_data, write_multi_turn, write_results
from tests.support.boards import add_row
from tests.support.builders import add_run, add_suite
from tests.support.scripted_patches import add_evaluation

N = 60
"""Cases in `phone`. `base` is wrong on each multiple of 3 (20), `tuned` on each multiple of 10 (6)."""
SECRET_REQUEST, SECRET_GOLD, SEALED_OUTPUT = "whisperedrequest", "whisperedgold", "whisperedoutput"
HOSTILE = (
    '<img src=x onerror="window.owned=1"><script>window.owned=1</script> **b** {{ 7*7 }} | `c` ../up --8<--'
)
HOSTILE_NAME = "<b>x</b> **b** {{7*7}} | `c` ../up --8<--"

_ACTIONS = ("send_message", "set_alarm", "play_music")
_REPORTS = """
[[report]]
title = "Tuned against base"
baseline = "base"
candidate = "tuned"

[[report]]
title = "Hostile text"
baseline = "harmless"
candidate = {hostile}
"""


def explorable_workspace(folder):
    workspace = init_workspace(folder)
    add_phone(workspace)
    add_episodes(workspace)
    add_withheld(workspace)
    add_hostile(workspace)
    quiz = add_suite(workspace, "quiz", 12)
    for index in range(10):
        add_run(workspace, quiz, f"model-{index + 1}", [int(case <= index * 7 % 10) for case in range(12)])
    with (folder / "benchlake.toml").open("a", encoding="utf-8") as config:
        config.write(_REPORTS.format(hostile=json.dumps(HOSTILE_NAME)))
    return Context.open(folder)


def add_benchmarks(workspace, scratch):
    """A leaderboard, speeds, a patch and BFCL results, so that every kind of page and view has rows.

    Composites: steady 0.6, quick 0.4 × 2 × 2 = 1.6, careful 0.8 × 0.5 × 0.5 = 0.2.
    """
    add_row(workspace, "steady", tok_s=50, mib=2048, tau=0.5, unhappy=0.7)
    add_row(workspace, "quick", tok_s=100, mib=1024, tau=0.6, unhappy=0.2)
    add_row(workspace, "careful", tok_s=25, mib=4096, tau=0.7, unhappy=0.9)
    add_evaluation(workspace)
    write_data(scratch / "data")
    replies = {category: scoring(category, 1, 2) for category in CATEGORIES}
    import_paths(workspace, [write_results(scratch / "result" / "caller", replies)])


def add_imports(workspace, scratch):
    """BFCL's multi-turn results, a run of three trials beside one of one, and a row with no speed."""
    add_row(workspace, "untimed", tok_s=None, unhappy=0.4)
    import_paths(workspace, write_multi_turn(scratch))
    suite = add_suite(workspace, "repeated", 2)
    add_run(workspace, suite, "once", [1, 0])
    add_run(workspace, suite, "thrice", [[1, 0, 1], [1, 1, 0]])


def add_phone(workspace):
    def gold(index):
        return {"action": _ACTIONS[index // 20], "contact": f"Contact {index}", "minutes": index}

    cases = [
        Case(
            f"phone-{index}",
            [
                {"role": "system", "content": "Reply with one JSON action."},
                {"role": "user", "content": f"In {index} minutes, do something for Contact {index}."},
            ],
            gold(index),
            scenario=_ACTIONS[index // 20],
            tags={"language": "fr" if index % 4 == 0 else "en"},
        )
        for index in range(N)
    ]
    suite = store_suite(workspace, Suite("phone", cases, SuiteFacts("json")))

    def base(index):
        if index % 3:
            return json.dumps(gold(index))
        return "Sorry, I cannot." if index % 15 == 0 else json.dumps({**gold(index), "contact": "Mum"})

    def tuned(index):
        return json.dumps(gold(index) if index % 10 else {**gold(index), "minutes": 999})

    for name, answer in (("base", base), ("tuned", tuned)):
        outputs = [Output(f"phone-{index}", answer(index), finish_reason="stop") for index in range(N)]
        add_outputs(workspace, suite, name, outputs)


def add_episodes(workspace):
    cases = [
        Case(f"task-{n}", [{"role": "user", "content": f"Cancel order {n}."}], {"order": n}) for n in (1, 2)
    ]
    suite = store_suite(workspace, Suite("orders", cases, SuiteFacts("imported")))

    def episode(case, trial):
        call = {"id": "a", "function": {"name": "cancel_order", "arguments": '{"order": 1}'}}
        messages = [
            *case.messages,
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "a", "content": '{"status": "cancelled"}'},
            {"role": "assistant", "content": f"Done, in trial {trial}."},
        ]
        score, ending = (1.0, "done") if trial == 0 or case.id == "task-2" else (0.0, "gave up")
        return Output(
            case.id,
            "Done.",
            trial,
            transcript=json.dumps(messages),
            reported_score=score,
            tags={"ending": ending},
        )

    add_outputs(
        workspace, suite, "agent", [episode(case, trial) for case in cases for trial in (0, 1)], trials=2
    )


def add_withheld(workspace):
    for level, text in (("outputs", "a public answer"), ("sealed", SEALED_OUTPUT)):
        request = [{"role": "user", "content": f"{SECRET_REQUEST} {level}"}]
        cases = [Case(f"{level}-case-{n}", request, {"code": f"{SECRET_GOLD} {n}"}) for n in range(3)]
        suite = store_suite(workspace, Suite(f"{level}-only", cases, SuiteFacts("json", level)))
        outputs = [Output(case.id, json.dumps({"code": text}), prompt=SECRET_REQUEST) for case in cases]
        add_outputs(workspace, suite, f"{level}-run", outputs)


def add_hostile(workspace):
    request = [{"role": "user", "content": HOSTILE}]
    tools = [{"type": "function", "function": {"name": HOSTILE, "description": HOSTILE}}]
    cases = [
        Case(
            f"{HOSTILE}{n}",
            request,
            {HOSTILE: f"{HOSTILE}{n}"},
            tools,
            scenario=HOSTILE,
            tags={"__proto__": HOSTILE},
        )
        for n in range(2)
    ]
    suite = store_suite(workspace, Suite("hostile", cases, SuiteFacts("json")))
    # Long prompts make most of the database something that few queries need.
    outputs = [
        Output(case.id, json.dumps(case.target), prompt=random.Random(n).randbytes(1_000_000).hex())
        for n, case in enumerate(cases)
    ]
    add_outputs(workspace, suite, "harmless", outputs)
    texts = (f"={HOSTILE}", json.dumps({HOSTILE: HOSTILE}))
    add_outputs(
        workspace,
        suite,
        HOSTILE_NAME,
        [Output(case.id, text) for case, text in zip(cases, texts, strict=True)],
    )


def add_outputs(workspace, suite, name, outputs, **spec):
    return store_run(workspace, suite, RunSpec(name, Provenance("predictions", model=name), **spec), outputs)
