"""The settings that a run takes from the run that it continues, where the user gave none."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.jobs.gate.setup import setup_of
from benchlake.runners import function
from benchlake.runners.local.settings import DTYPES, QUANTIZATIONS
from benchlake.runners.models import NamedModel, choose_model
from benchlake.runners.named_models import resolve_model
from benchlake.runners.plan import RunOptions
from benchlake.runners.prompt_record import with_prompt_of
from benchlake.runners.prompts import CALL_FORMATS
from benchlake.runners.runner import Decoding
from benchlake.scoring.likelihood import scored_part
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun, find_run


def find_parent(context: Context, reference: str | None) -> StoredRun | None:
    if reference is None:
        return None
    parent = find_run(context, reference)
    if (runner := parent.spec.provenance.runner) not in ("local", "endpoint", function.RUNNER):
        raise BenchlakeError(
            f"{parent.name!r} was imported from {runner}, so benchlake cannot ask its model in the same "
            "way. Leave out --continue, or import its predictions for the whole suite."
        )
    return parent


def inherited_model(
    context: Context, parent: StoredRun | None, model: str, given: Mapping[str, Json]
) -> NamedModel:
    """Paths and private addresses are not in the lake, so the user gives those again."""
    model, given = resolve_model(context, model, given)
    if parent is None:
        return choose_model(model, given)
    provenance = parent.spec.provenance
    if provenance.details.get("endpoint") and not given.get("url"):
        raise BenchlakeError(f"{parent.name!r} ran on a server. Give its address again, with --endpoint.")
    known: dict[str, Json] = {"template_args": setup_of(context, parent).template_args or None}
    if provenance.runner == "local" and provenance.model == model and not Path(model).expanduser().exists():
        known["revision"] = provenance.revision
    if provenance.runner == "local" and not given.get("url"):
        known["dtype"] = provenance.dtype if provenance.dtype in DTYPES else None
        known["quantize"] = provenance.quantization if provenance.quantization in QUANTIZATIONS else None
        known["raw"] = provenance.details.get("raw_prompts")
    return choose_model(
        model, {**given, **{key: value for key, value in known.items() if not given.get(key)}}
    )


def inherited_decoding(parent: StoredRun, given: Mapping[str, Json]) -> dict[str, Json]:
    recorded = parent.spec.provenance.decoding
    known = {field.name: recorded.get(field.name) for field in fields(Decoding)}
    known["stop"] = tuple(recorded.get("stop") or ())
    return {**known, **{name: value for name, value in given.items() if value not in (None, ())}}


def inherited_options(context: Context, parent: StoredRun | None, given: RunOptions) -> RunOptions:
    """The choice of cases is not inherited, so continuing a sample extends it to the whole suite."""
    if parent is None:
        return given
    spec, setup = parent.spec, setup_of(context, parent, private=True)
    prompting = with_prompt_of(context, parent, given.prompting)
    if prompting.system is None:
        prompting = replace(prompting, system=setup.system_prompt)
    if prompting.tool_mode == "auto" and setup.tool_mode:
        prompting = replace(prompting, tool_mode=setup.tool_mode)
    if prompting.call_format == "auto" and spec.scorer_options.get("call_format") in CALL_FORMATS:
        prompting = replace(prompting, call_format=spec.scorer_options["call_format"])
    return replace(
        given,
        parent=parent,
        prompting=prompting,
        trials=spec.trials if given.trials == 1 else given.trials,
        label=given.label or spec.label,
        likelihood=given.likelihood or scored_part(spec.scorer_options),
    )
