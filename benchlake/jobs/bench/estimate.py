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
_PROBE_BATCH = 16
_PROBE_TOKENS = 8
_PROBE_TEXT = "The parcel left the depot at nine and reached the harbour before noon. " * 10
_PROBE_STORY = "Tell a long story about parcel {id}."
_USUAL_REPLY_TOKENS = 64
_EPISODE_TURNS = 30
_EPISODE_CHARACTERS = 40_000


class Workload(NamedTuple):
    """What a step reads and writes. It is rough, since a reply's length is not known beforehand."""

    size: str
    characters: int
    tokens: int
    is_batched: bool = True


class Pace(NamedTuple):
    """Seconds."""

    per_character: float
    per_token: float
    """With many requests under way, as in a run."""
    per_lone_token: float

    def seconds(self, workload: Workload) -> float:
        per_token = self.per_token if workload.is_batched else self.per_lone_token
        return workload.characters * self.per_character + workload.tokens * per_token


def probe(runner: Runner) -> Pace:
    """Time long prompts with one token of reply, then short ones with longer replies. Nothing is stored."""

    def timed(text: str, count: int, tokens: int) -> tuple[float, list[Output]]:
        # Each prompt has an id of its own, so that no cache answers it.
        prompts = [text.format(id=new_id()[-6:]) for _ in range(count)]
        requests = [Request(prompt, [{"role": "user", "content": prompt}]) for prompt in prompts]
        start = time.perf_counter()
        outputs = runner.generate(requests, Decoding(max_new_tokens=tokens), lambda _: None)
        return time.perf_counter() - start, outputs

    def per_token(count: int) -> float:
        # Reading even a short prompt can take longer than these few tokens, so it is timed and taken off.
        reading, _ = timed(_PROBE_STORY, count, 1)
        whole, stories = timed(_PROBE_STORY, count, 1 + _PROBE_TOKENS)
        tokens = sum((story.generated_tokens or 1 + _PROBE_TOKENS) - 1 for story in stories)
        return max(whole - reading, whole / 10) / max(tokens, count)

    _, (first,) = timed("Hello.", 1, 1)
    if first.fault:
        raise BenchlakeError(f"The model failed a plain request, so nothing was run: {first.error}")
    reading, _ = timed(f"{{id}} {_PROBE_TEXT}", _PROBE_REQUESTS, 1)
    return Pace(reading / (_PROBE_REQUESTS * len(_PROBE_TEXT)), per_token(_PROBE_BATCH), per_token(1))


def speed_workload(requests: int, tokens: int) -> Workload:
    return Workload(f"{requests} requests", 0, (WARMUPS + requests) * tokens, is_batched=False)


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
