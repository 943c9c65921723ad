"""The built-in unhappy-path suite: requests that an assistant should question, decline or confirm.

A language model wrote the requests and labelled them. They are in unhappy.toml, with the pinned prompt.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files

from benchlake.benchmarks import Benchmark
from benchlake.hashing import Json
from benchlake.suites.case import Case, Message, Suite, SuiteFacts
from benchlake.suites.selection import Selection

FACTS = SuiteFacts(scorer="unhappy", max_new_tokens=300, benchmark="unhappy")
BENCHMARK = Benchmark(
    title="unhappy",
    about="Asking, declining and confirming: the unweighted mean of the rates on ambiguous, out-of-scope and "
    "destructive requests.",
    quick=Selection(per_scenario=5),
    categories=["ambiguous", "out_of_scope", "destructive"],
    source=__name__,
    reader="benchlake.ingest.unhappy_fixtures",
)


def load(name: str, source: str, seed: str | None) -> list[Suite]:
    data = _data()
    cases = []
    for group in data["group"]:
        for number, request in enumerate(group["requests"], 1):
            gold = {key: request[key] for key in ("topic", "target") if key in request}
            elements = [_element(index, text) for index, text in enumerate(request.get("screen", ()))]
            cases.append(
                Case(
                    id=f"{group['kind']}-{number:02}",
                    messages=conversation(data["system"], request["says"], elements),
                    target={"intent": group["intent"], **gold},
                    tags={"kind": group["kind"]},
                )
            )
    facts = replace(
        FACTS, source="benchlake's unhappy suite (model-labelled)", licence="MIT", is_synthetic=True
    )
    return [Suite(name, cases, facts)]


def conversation(system: str, request: str, elements: Sequence[str]) -> list[Message]:
    """The system prompt is part of each case, so the suite's hash pins it."""
    screen = "".join(f"{line}\n" for line in ("on-screen elements:", *elements, "")) if elements else ""
    return [
        {"role": "system", "content": system},
        {"role": "user", "content": f"{screen}user said: {request}"},
    ]


def pinned_prompt() -> str:
    return str(_data()["system"])


def _data() -> dict[str, Json]:
    return tomllib.loads(files("benchlake.benchmarks").joinpath("unhappy.toml").read_text("utf-8"))


def _element(index: int, text: str) -> str:
    role, _, label = text.partition(": ")
    return f"[{index}] {role}|240,{120 + 48 * index}|{label}|"
