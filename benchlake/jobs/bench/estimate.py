"""How long a bench will take, from a few seconds of probing the model itself."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchlake.errors import BenchlakeError
from benchlake.jobs.bench.steps import SuiteWork, Work
from benchlake.jobs.speed import SpeedOptions
from benchlake.jobs.tau import TauOptions
from benchlake.runners.plan import plan_run
from benchlake.runners.runner import Decoding, Request, Runner
from benchlake.runners.speed.timing import WARMUPS
from benchlake.scoring.verdict import Output
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import load_suite
from benchlake.warehouse.store.lake import new_id

_PROBE_REQUESTS = 4
_PROBE_TOKENS = 16
_PROBE_TEXT = "The parcel left the depot at nine and reached the harbour before noon. " * 10
_USUAL_REPLY_TOKENS = 64
_TAU_TASKS = {"airline": 50, "retail": 114}
_TAU_TURNS = 30
_TAU_PROMPT_CHARACTERS = 40_000


@dataclass(frozen=True, slots=True)
class Pace:
    """Seconds, with several requests under way as in a run."""

    per_character: float
    per_token: float


class Estimate(NamedTuple):
    size: str
    seconds: float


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


def estimate(context: Context, runner: Runner, work: Work, pace: Pace) -> Estimate:
    """A reply's length is not known beforehand, so this is rough: a model that rambles takes longer."""
    if isinstance(work, SpeedOptions):
        tokens = (WARMUPS + work.requests) * work.max_new_tokens
        # A request on its own writes more slowly than its share of a batch.
        return Estimate(f"{work.requests} requests", tokens * pace.per_token * _PROBE_REQUESTS / 2)
    if isinstance(work, TauOptions):
        tasks = work.limit or _TAU_TASKS[work.domain]
        each = _TAU_TURNS * _USUAL_REPLY_TOKENS * pace.per_token + _TAU_PROMPT_CHARACTERS * pace.per_character
        return Estimate(f"{tasks} tasks", tasks * each)
    assert isinstance(work, SuiteWork)
    plan = plan_run(work.suite, load_suite(context, work.suite), runner, work.options)
    tokens = len(plan.requests) * min(plan.decoding.max_new_tokens, _USUAL_REPLY_TOKENS)
    seconds = _characters(plan.requests) * pace.per_character + tokens * pace.per_token
    return Estimate(f"{len(plan.requests):,} cases of {work.suite.name}", seconds)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _characters(requests: Sequence[Request]) -> int:
    """A message that many requests share is read once, since engines and servers cache prefixes."""
    parts = (part for request in requests for part in (*request.messages, request.tools))
    return sum(map(len, {json.dumps(part) for part in parts}))
