"""Cases and predictions built to have the counts of the published BarunAction-35M benchmark report."""

import json

# scenario: (cases, the candidate's correct, the baseline's correct, correct for the candidate only)
SLICES = {
    "create_calendar_event": (178, 114, 143, 6),
    "create_contact": (128, 104, 118, 2),
    "open_wifi_settings": (117, 111, 114, 1),
    "send_email": (85, 77, 78, 3),
    "show_map": (92, 58, 60, 5),
    "turn_off_flashlight": (74, 67, 72, 1),
    "turn_on_flashlight": (82, 71, 78, 1),
}


def _call(tool, text):
    return {"decision": "CALL", "mode": "SINGLE", "calls": [{"tool": tool, "args": {"text": text}}]}


def _tool(name):
    schema = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def _write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def write_files(folder):
    """Write cases.jsonl, and NAME.jsonl for each of the report's six runs."""
    cases, small, large = [], set(), set()
    for tool, (n, candidate, baseline, candidate_only) in SLICES.items():
        ids = [f"{tool}-{index:03d}" for index in range(n)]
        cases += [
            {"id": id, "input": f"Do {id}", "tools": [_tool(tool)], "target": _call(tool, id)} for id in ids
        ]
        small.update(ids[:candidate])
        large.update(ids[candidate_only : candidate_only + baseline])
    _write(folder / "cases.jsonl", cases)

    right, wrong = sorted(small), sorted({case["id"] for case in cases} - small)
    runs = {
        "barun": small,
        "qwen": large,
        "candidate-v1": set(right[:578]),
        "hardmix70": set(right[:566]),
        "int8": {*right[3:], *wrong[:8]},
        "fp32-control": {*right, wrong[0]},
    }
    invalid = json.dumps(_call("show_map", 7))
    for name, correct in runs.items():
        malformed = {"barun": [invalid], "qwen": [invalid, "Sure!"]}.get(name, [])
        rows = []
        for case in cases:
            if case["id"] in correct:
                output = json.dumps(case["target"])
            else:
                tool = case["target"]["calls"][0]["tool"]
                output = malformed.pop() if malformed else json.dumps(_call(tool, "something else"))
            rows.append({"id": case["id"], "output": output})
        _write(folder / f"{name}.jsonl", rows)
    return list(runs)


REPORT = """
[[report]]
title = "BarunAction against Qwen"
baseline = "qwen"
candidate = "barun"
other_candidates = ["candidate-v1", "hardmix70"]
notes = "See [home](../../index.md), ![a plot](https://example.org/a.png), [why](https://example.org/)."
claim_boundary = "This does **not** establish safety or production readiness."

[[report.retention]]
derivative = "int8"
references = ["barun", "fp32-control"]
margin_pp = 1.0
"""
