"""Seeded replies to BFCL cases: an accepted answer in some format, then bent in ways that models bend it."""

import json
import random
import re

SPLICES = [
    *"[](){}'\",;=. \n`-+é",
    *(
        "```",
        "```python\n",
        "Sure: ",
        ", 7",
        "x, ",
        "*1",
        "+0",
        "/1",
        ".0",
        "L",
        "f",
        "n",
        "]]",
        "true",
        "None",
    ),
    *(
        "\n</tool_call>",
        "<tool_call>\n{",
        "<|python_tag|>",
        ", g(a=1)",
        "// c",
        "new ",
        "[0]",
        "abs(1)",
        "...",
    ),
]


def reply(case, call_format, rng: random.Random):
    """What a result file would hold for this case."""
    calls = _calls(case, rng)
    category = case.target["category"]
    if category in ("simple_java", "simple_javascript"):
        spell = _java if category == "simple_java" else _javascript
        schemas = case.tools[0]["function"]["parameters"]["properties"]
        calls = [(n, {k: spell(v, schemas.get(k, {}), rng) for k, v in args.items()}) for n, args in calls]
        show = rng.choice([str, str, json.dumps, repr])
    else:
        show = rng.choice([repr, repr, json.dumps])
    if call_format == "openai":
        return [{name.replace(".", "_"): _bent(json.dumps(args), rng)} for name, args in calls]
    text = _bent(_written(calls, call_format, show, rng), rng)
    # The makers run a Llama reply as code, and benchlake reads only its literals and arithmetic.
    return re.sub(r'\[0\]|abs\(1\)|\bf(?=")', "", text) if call_format == "llama3" else text


def _written(calls, call_format, show, rng):
    if call_format == "python":
        texts = [f"{name}({', '.join(f'{k}={show(v)}' for k, v in args.items())})" for name, args in calls]
        return f"[{', '.join(texts)}]"
    key = "parameters" if call_format == "llama3" else "arguments"
    objects = [json.dumps({"name": name, key: args}) for name, args in calls]
    if call_format == "hermes":
        return "\n".join(f"<tool_call>\n{text}\n</tool_call>" for text in objects)
    return rng.choice(["; ".join(objects), f"[{', '.join(objects)}]"])


def _calls(case, rng):
    answers = case.target.get("ground_truth") or [{"lookup": {"query": ["x"]}}]
    calls = [(name, _chosen(accepted, rng)) for answer in answers for name, accepted in answer.items()]
    rng.shuffle(calls)
    return calls


def _chosen(accepted, rng):
    picks = {
        key: rng.choice(values) for key, values in accepted.items() if values and isinstance(values, list)
    }
    return {key: _value(value, rng) for key, value in picks.items() if value != "" or rng.random() < 0.1}


def _value(value, rng):
    if isinstance(value, dict):
        return _chosen(value, rng)
    if rng.random() < 0.06:
        near = [str(value), str(value).upper(), None, [], [value], True, 1]
        if type(value) in (int, float):
            near += [float(value), int(value), -value] * 2
        return rng.choice([*near, tuple(value)] if isinstance(value, list) else near)
    return [_value(item, rng) for item in value] if isinstance(value, list) else value


def _java(value, schema, rng):
    if isinstance(value, dict):
        puts = " ".join(f"put({json.dumps(k)}, {json.dumps(v)});" for k, v in value.items())
        return f"new HashMap<String, Object>() {{{{ {puts} }}}}"
    if isinstance(value, list | tuple):
        suffix = "L" if schema.get("items", {}).get("type") == "long" else ""
        items = [json.dumps(item) + suffix if rng.random() < 0.9 else str(item) for item in value]
        listed, adds = ", ".join(items), " ".join(f"add({item});" for item in items)
        forms = [
            "new String[]{%s}",
            "new int[] {%s}",
            "new ArrayList<>(Arrays.asList(%s))",
            "Arrays.asList(%s)",
        ]
        return rng.choice([*(form % listed for form in forms), f"new ArrayList<String>() {{{{ {adds} }}}}"])
    text = value if isinstance(value, str) else json.dumps(value)
    return text + "L" if schema.get("type") == "long" and rng.random() < 0.8 else text


def _javascript(value, schema, rng):
    if isinstance(value, str):
        return rng.choice([value, value, repr(value)])
    text = json.dumps(value)
    forms = [text, text.replace('"', "'"), text.replace('"', "")]
    return rng.choice([*forms, f"new Array({text[1:-1]})", f"[{text}]"] if isinstance(value, list) else forms)


def _bent(text, rng):
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        at = rng.choice(
            [0, len(text), max(len(text) - 2, 0), rng.randint(0, len(text)), rng.randint(0, len(text))]
        )
        text = text[:at] + rng.choice([*SPLICES, "", "", "", "", ""]) + text[at + (rng.random() < 0.3) :]
    return text
