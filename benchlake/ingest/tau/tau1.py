"""The original format: a JSON list of episodes. The agent and the domain are not among its fields."""

import json
import re
from dataclasses import replace
from pathlib import Path

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.files.json_stream import stream_array
from benchlake.ingest.redaction import redact_text
from benchlake.ingest.tau.results import (
    Results,
    as_text,
    items,
    last_words,
    mapping,
    objects,
    openai_messages,
    success,
    task_id,
    trial_number,
)
from benchlake.ingest.tau.tasks import changes_database, task_case
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case

_POLICY = re.compile(r"# (airline|retail) agent policy", re.IGNORECASE)
_DOMAIN = re.compile(r"airline|retail", re.IGNORECASE)
# The name that tau-bench's run.py gives its file.
_MAKERS_NAME = re.compile(
    r"(?P<strategy>tool-calling|act|react|few-shot)-(?P<agent>.+)-(?P<temperature>\d+\.\d+)_range_\d+--?\d+"
    r"_user-(?P<user>.+)-(llm|react|verify|reflection|human)_\d+"
)
_OUTAGE = re.compile(
    r"connection|time ?out|timed out|rate ?limit|unavailable|internal ?server", re.IGNORECASE
)


def read_tau1(path: Path) -> Results:
    tasks: dict[str, Case] = {}
    episodes: list[Output] = []
    domains: set[str] = set()
    for line, record in stream_array(path):
        where = f"{path}, line {line}"
        if not isinstance(record, dict) or "reward" not in record:
            raise BenchlakeError(
                f"{where}: this is not a tau-bench episode, which has a `task_id` and a `reward`."
            )
        episodes.append(episode := _episode(record, where))
        if task := mapping(mapping(record.get("info")).get("task")):
            tasks.setdefault(episode.case_id, _task(episode.case_id, task))
        for message in objects(record.get("traj"))[:1]:
            domains.update(name.lower() for name in _POLICY.findall(as_text(message.get("content"))[:200]))
    if len(domains) > 1:
        raise BenchlakeError(f"{path} mixes airline and retail episodes. Give each domain a file of its own.")
    named = _DOMAIN.search(path.name) or _DOMAIN.search(path.resolve().parent.name)
    domain = domains.pop() if domains else named[0].lower() if named else None
    # The makers take the distinct trial numbers for the trials, whatever they are.
    trials = {number: index for index, number in enumerate(sorted({each.trial for each in episodes}))}
    episodes = [replace(each, trial=trials[each.trial]) for each in episodes]
    return _with_names(Results(path, "tau1", domain, tasks, episodes))


def _with_names(results: Results) -> Results:
    if match := _MAKERS_NAME.match(results.path.name):
        return replace(
            results,
            agent=match["agent"],
            user_simulator=match["user"],
            decoding={"temperature": float(match["temperature"])},
            details={"agent_strategy": match["strategy"]},
        )
    before, *after = _DOMAIN.split(results.path.name, maxsplit=1)
    return replace(results, agent=(before.strip("-_. ") or None) if after else None)


def _episode(record: dict[str, Json], where: str) -> Output:
    messages, info = openai_messages(record.get("traj")), mapping(record.get("info"))
    error = redact_text(as_text(info["error"]))[:400] if info.get("error") else None
    # The reward is computed only when the conversation ends, so an episode without one ran out of steps.
    ending = "crash" if error else "max_steps" if info.get("reward_info", True) is None else "stop"
    return Output(
        case_id=task_id(record.get("task_id"), where),
        text=last_words(messages),
        trial=trial_number(record.get("trial"), where),
        finish_reason=ending,
        fault=None if error is None else "infrastructure" if _OUTAGE.search(error) else "generation",
        error=error,
        transcript=json.dumps(messages, ensure_ascii=False) if messages else None,
        reported_score=success(record["reward"], where),
    )


def _task(key: str, task: dict[str, Json]) -> Case:
    actions = [
        {"name": each.get("name"), "arguments": each.get("kwargs")} for each in objects(task.get("actions"))
    ]
    outputs = items(task.get("outputs"))
    passes_idle = not outputs and not changes_database(actions) if "actions" in task else None
    return task_case(
        key, as_text(task.get("instruction") or ""), {"actions": actions, "outputs": outputs}, passes_idle
    )
