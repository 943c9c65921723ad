"""Where a server did not do as it was asked: it answered as another model, or refused a sampling setting.

These show only while a run is under way. So they travel as tags of its outputs, which a resumed run
still has, and become the run's marks when it is stored.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from benchlake.runners.endpoint.served import LLAMA_CPP, MLX_DEFAULT_MODEL, MLX_LM
from benchlake.scoring.verdict import Output
from benchlake.warehouse.evidence.provenance import RunSpec

SERVED_MODEL = "served_model"
OTHER_MODEL = "other_model"
REFUSED_SETTINGS = "refused_settings"
USER_PREFIX = "user_"
"""Begins the same tags where they are about tau-bench's simulated user."""

# Ollama's default tag, LM Studio's number for a second copy, or the date of a hosted model's snapshot.
_SAME_MODEL = r"(:latest|:\d+|-\d{4}(-?\d\d){0,2})?"


def is_other_model(asked: str, answered: str, software: str | None) -> bool:
    """To llama.cpp, which has one model, a name is only a label; `ask_identity` warns of a wrong one."""
    if software == LLAMA_CPP:
        return False
    asked, answered = (name.rsplit("/", 1)[-1].removesuffix(":latest") for name in (asked, answered))
    return not re.fullmatch(re.escape(asked) + _SAME_MODEL, answered, re.IGNORECASE)


def with_deviations(spec: RunSpec, outputs: Iterable[Output]) -> RunSpec:
    """Add the marks, and record a refused setting as unknown."""
    provenance, caveats = spec.provenance, list(spec.caveats)
    if provenance.runner != "endpoint":
        return spec
    decoding = dict(provenance.decoding)
    for tag, value in sorted({pair for output in outputs for pair in output.tags.items()}):
        who = "simulated user " if tag.startswith(USER_PREFIX) else ""
        if tag.removeprefix(USER_PREFIX) == OTHER_MODEL:
            caveats.append(f"{who}answered by another model ({value})")
        elif tag.removeprefix(USER_PREFIX) == REFUSED_SETTINGS:
            caveats += [f"{who}sampled with the server's own {name}" for name in value.split()]
            decoding |= dict.fromkeys(() if who else value.split())
    if provenance.engine == MLX_LM and MLX_DEFAULT_MODEL not in (
        provenance.model,
        provenance.details.get("asked_as"),
    ):
        caveats.append("no adapter applied")
    return replace(
        spec, provenance=replace(provenance, decoding=decoding), caveats=list(dict.fromkeys(caveats))
    )
