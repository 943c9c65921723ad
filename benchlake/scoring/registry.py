"""Finding a task by its scorer's name. A new task is one module with a `TASK`, and one line here."""

import importlib
from collections.abc import Mapping
from pathlib import Path

from benchlake.errors import BenchlakeError, suggest
from benchlake.hashing import Json, sha256_json
from benchlake.scoring.custom import load_custom
from benchlake.scoring.task import Task

BUILT_IN = {
    "action-ir": "benchlake.scoring.action_ir",
    "bfcl": "benchlake.scoring.bfcl",
    "choice": "benchlake.scoring.choice",
    "exact": "benchlake.scoring.exact",
    "imported": "benchlake.scoring.imported",
    "json": "benchlake.scoring.json_object",
    "judge": "benchlake.scoring.judge",
    "label": "benchlake.scoring.label",
    "lm-eval": "benchlake.scoring.lm_eval",
    "number": "benchlake.scoring.number",
    "text": "benchlake.scoring.short_text",
    "tool-calls": "benchlake.scoring.tool_calls",
    "unhappy": "benchlake.scoring.unhappy",
}
# Stored runs of these versions carry these digests, and a new run must match them to be comparable.
_FIRST_DIGESTS = {
    "action-ir 1": "f069a4921131822db7d5b52eee8090786cf56842ae37771323153bcc989bef33",
    "bfcl 1": "470954188661027c271a6311f8f0ca3b929ffc889b46e364af43752977b2d475",
    "exact 1": "7795c68cebf6c271bbbd55001e15ec75b254418222f81fa414d59041006898b8",
    "imported 1": "ac64d1961c0035f54c751b156f1e45d169327a0867890bff3accb880eac75de0",
    "json 1": "dad85bb03e4f5c48592000fa9a01d5e8378e34adb7862f7ff4dc0d5b1d0ffbad",
    "tool-calls 1": "4b698e3e30e5c7dfc5c83d45774130d8161a30a220eba499cb0b116cd12a8573",
    "unhappy 1": "291c093aadd04c057da2f39e9df77785e46b46e8df43636b81b02636208e50fb",
}


def find_task(name: str, custom: Mapping[str, str], root: Path) -> Task:
    """Load a built-in scorer, or one of `custom`, which maps names to `module:function` under `root`."""
    if name in BUILT_IN:
        if name in custom:
            raise BenchlakeError(f"{name!r} is a built-in scorer. Rename yours in benchlake.toml.")
        module = importlib.import_module(BUILT_IN[name])
        task: Task = module.task_in(root) if hasattr(module, "task_in") else module.TASK
        return task
    if name in custom:
        return load_custom(name, custom[name], root)
    # Only benchlake.toml can name code to run: a lake that came from someone else cannot.
    if name in custom.values():
        return load_custom(name, name, root)
    if ":" in name:
        raise BenchlakeError(
            f"Declare your scorer in benchlake.toml first: under [scorers], write mine = {name!r}. "
            "Then use --scorer mine."
        )
    raise BenchlakeError(
        f"There is no scorer {name!r}, built in or under [scorers] in benchlake.toml."
        + suggest(name, [*BUILT_IN, *custom])
    )


def is_imported(name: str) -> bool:
    """Whether another tool gives this scorer's verdicts. It loads none of the user's code."""
    return name in BUILT_IN and find_task(name, {}, Path()).is_imported


def has_own_protocol(name: str) -> bool:
    """Whether this scorer's cases fix their prompts and decoding. It loads none of the user's code."""
    return name in BUILT_IN and find_task(name, {}, Path()).has_own_protocol


def scorer_facts(task: Task) -> dict[str, Json]:
    """What a run records. A built-in scorer's digest follows its version, and a user's follows its code."""
    rules = f"{task.name} {task.version}"
    is_own = task.source_sha256 and not task.extract
    digest = task.source_sha256 if is_own else _FIRST_DIGESTS.get(rules) or sha256_json(rules)
    facts = {"name": task.name, "version": task.version, "sha256": digest, "definition": task.definition}
    return {**facts, **({"extract": list(task.extract)} if task.extract else {})}
