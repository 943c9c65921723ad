"""`phone-actions`: a request to a phone becomes an Action IR object. Splits share no template."""

from collections.abc import Iterator
from functools import partial

from benchlake.hashing import Json
from benchlake.suites.builtin.wording import (
    SPLITS,
    Chooser,
    family_cases,
    generated_facts,
    read_wording,
    seed_detail,
    split_seed,
)
from benchlake.suites.case import Case, Suite, Tool

CASES_PER_FAMILY = {"train": 8, "validation": 4, "held-out": 4}


def _tool(name: str, description: str, /, **types: str) -> Tool:
    properties = {argument: {"type": kind} for argument, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


TOOLS = (
    _tool("set_alarm", "Time is 24-hour HH:MM.", time="string"),
    _tool("set_timer", "Count down.", minutes="integer"),
    _tool("send_message", "Text a contact.", to="string", text="string"),
    _tool("call_contact", "Start a call.", name="string"),
    _tool("show_map", "Show a place.", place="string"),
    _tool("set_flashlight", "Switch the light.", on="boolean"),
    _tool("delete_note", "Always needs approval.", title="string"),
)
_ARGUMENTS = {tool["function"]["name"]: tool["function"]["parameters"]["required"] for tool in TOOLS}


def load(name: str, source: str, seed: str | None) -> list[Suite]:
    wording = read_wording("phone_actions")
    return [
        Suite(
            f"{name}/{split}",
            list(_cases(wording, split, split_seed(split, seed))),
            generated_facts("phone-actions", "action-ir", split, **seed_detail(split, seed)),
        )
        for split in SPLITS
    ]


def _cases(wording: Json, split: str, seed: str | None) -> Iterator[Case]:
    for kind, intent in wording["intents"].items():
        for number, entry in enumerate(intent[split], 1):
            family = f"{split}-{kind}-{number}"
            # An entry is a template, or a template followed by its own tools or missing names.
            template, *names = [entry] if isinstance(entry, str) else entry
            make = partial(_case, wording["values"], intent, family, template, names or [kind])
            yield from family_cases(family, CASES_PER_FAMILY[split], seed, make)


def _case(
    values: Json, intent: Json, family: str, template: str, names: list[str], case_id: str, chooser: Chooser
) -> Case:
    gold, spoken = _slots(values, chooser)
    target: dict[str, Json] = {"decision": intent["decision"]}
    if "mode" in intent:
        target["mode"] = intent["mode"]
        target["calls"] = [{"tool": tool, "args": {a: gold[a] for a in _ARGUMENTS[tool]}} for tool in names]
    elif intent["decision"] == "CLARIFY":
        target["missing"] = sorted(names)
    return Case(
        id=case_id,
        messages=[{"role": "user", "content": chooser.reword(template).format(**spoken)}],
        target=target,
        tools=TOOLS,
        family=family,
        tags={"decision": intent["decision"], "mode": intent.get("mode", "none")},
    )


def _slots(values: Json, chooser: Chooser) -> tuple[dict[str, Json], dict[str, Json]]:
    """A value for every argument: as the gold has it, and as a person would say it."""
    hour, minute = 5 + chooser.below(18), chooser.pick([0, 0, 10, 15, 30, 45])
    gold = {
        "time": f"{hour:02}:{minute:02}",
        "minutes": 2 + chooser.below(58),
        "to": chooser.pick(values["names"]),
        "name": chooser.pick(values["names"]),
        "text": chooser.pick(values["texts"]),
        "place": chooser.pick(values["places"]),
        "title": chooser.pick(values["titles"]),
        "on": chooser.pick([True, False]),
    }
    clock = f"{(hour - 1) % 12 + 1}{f':{minute:02}' if minute else ''} {'am' if hour < 12 else 'pm'}"
    return gold, gold | {"time": chooser.pick([clock, gold["time"]]), "on": "on" if gold["on"] else "off"}
