"""How long a bench will take, from a few seconds of probing the model itself."""

import json
import time
from typing import NamedTuple

from benchlake.errors import BenchlakeError
from benchlake.runners.plan import RunPlan
from benchlake.runners.runner import Decoding, Request, Runner
from benchlake.runners.speed.timing import WARMUPS
from benchlake.scoring.verdict import Output
from benchlake.warehouse.store.lake import new_id

_PROBE_REQUESTS = 4
_PROBE_TOKENS = 16
_PROBE_TEXT = "The parcel left the depot at nine and reached the harbour before noon. " * 10
_USUAL_REPLY_TOKENS = 64
_EPISODE_TURNS = 30
_EPISODE_CHARACTERS = 40_000


class Workload(NamedTuple):
    """What a step reads and writes. It is rough, since a reply's length is not known beforehand."""

    size: str
    characters: int
    tokens: int


class Pace(NamedTuple):
    """Seconds, with several requests under way as in a run."""

    per_character: float
    per_token: float

    def seconds(self, workload: Workload) -> float:
        return workload.characters * self.per_character + workload.tokens * self.per_token


def probe(runner: Runner) -> Pace:
    """Time prompts with one token of reply, then short prompts with longer replies. Nothing is stored."""

    def timed(text: str, count: int, tokens: int) -> tuple[float, list[Output]]:
        # Each prompt starts differently, so that no cache answers it.
        prompts = [f"{new_id()[-6:]} {text}" for _ in range(count)]
        requests = [Request(prompt, [{"role": "user", "content": prompt}]) for prompt in prompts]
        start = time.perf_counter()
        outputs = runner.generate(requests, Decoding(max_new_tokens=tokens), lambda _: None)
        return time.perf_counter() - start, outputs

    _, (first,) = timed("Hello.", 1, 1)
    if first.fault:
        raise BenchlakeError(f"The model failed a plain request, so nothing was run: {first.error}")
    reading, _ = timed(_PROBE_TEXT, _PROBE_REQUESTS, 1)
    writing, stories = timed("Tell a long story.", _PROBE_REQUESTS, _PROBE_TOKENS)
    tokens = sum(story.generated_tokens or _PROBE_TOKENS for story in stories)
    return Pace(reading / (_PROBE_REQUESTS * len(_PROBE_TEXT)), writing / tokens)


def speed_workload(requests: int, tokens: int) -> Workload:
    # A request on its own writes more slowly than its share of a batch.
    return Workload(f"{requests} requests", 0, (WARMUPS + requests) * tokens * _PROBE_REQUESTS // 2)


def episodes_workload(n: int) -> Workload:
    return Workload(f"{n} tasks", n * _EPISODE_CHARACTERS, n * _EPISODE_TURNS * _USUAL_REPLY_TOKENS)


def suite_workload(name: str, plan: RunPlan) -> Workload:
    # A message that many requests share is read once, since engines and servers cache prefixes.
    parts = {json.dumps(part) for request in plan.requests for part in (*request.messages, request.tools)}
    tokens = len(plan.requests) * min(plan.decoding.max_new_tokens, _USUAL_REPLY_TOKENS)
    return Workload(f"{len(plan.requests):,} cases of {name}", sum(map(len, parts)), tokens)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
