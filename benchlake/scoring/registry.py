"""Finding a scorer by name. A new built-in scorer is one module with a `SCORER`, and one line here."""

import importlib
from collections.abc import Mapping
from pathlib import Path

from benchlake.errors import BenchlakeError, suggest
from benchlake.scoring.custom import load_custom
from benchlake.scoring.sources import digest_modules
from benchlake.scoring.verdict import Scorer

BUILT_IN = {
    "action-ir": "benchlake.scoring.action_ir",
    "bfcl": "benchlake.scoring.bfcl",
    "exact": "benchlake.scoring.exact",
    "imported": "benchlake.scoring.imported",
    "json": "benchlake.scoring.json_object",
    "tool-calls": "benchlake.scoring.tool_calls",
    "unhappy": "benchlake.scoring.unhappy",
}


def find_scorer(name: str, custom: Mapping[str, str], root: Path) -> Scorer:
    """Load a built-in scorer, or one of `custom`, which maps names to `module:function` under `root`."""
    if name in BUILT_IN:
        if name in custom:
            raise BenchlakeError(f"{name!r} is a built-in scorer. Rename yours in benchlake.toml.")
        scorer: Scorer = importlib.import_module(BUILT_IN[name]).SCORER
        return scorer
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


def source_digest(scorer: Scorer) -> str:
    """The SHA-256 of the source of every module that decides the scorer's verdicts."""
    return digest_modules(scorer.modules)
