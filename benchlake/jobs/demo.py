"""`benchlake demo`: the main jobs, for real, on a model that a laptop can run."""

from pathlib import Path

from benchlake.config.workspace import CONFIG_NAME
from benchlake.console import note
from benchlake.errors import BenchlakeError, require_extra
from benchlake.jobs.add_suite import SuiteOptions, add_suites
from benchlake.jobs.compare import compare_runs
from benchlake.jobs.init import init_workspace
from benchlake.jobs.patch.evaluate import evaluate_patch
from benchlake.jobs.run import Sweep, run_sweep
from benchlake.jobs.train import train_model
from benchlake.runners.local.settings import LocalModel
from benchlake.runners.plan import RunOptions
from benchlake.runners.training.settings import Training
from benchlake.site.build import BuiltSite, build_site
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import list_runs

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = "payments"

_MARK = "# Written by `benchlake demo`.\n"
_CONFIG = f"""{_MARK}
[[report]]
title = "SmolLM2-135M on payment requests, with and without its patch"
baseline = "base"
candidate = "patched"

[[patch]]
name = "{TASK}"
summary = "Turns a payment request into the JSON object that a banking app expects."
"""


def run_demo(folder: Path) -> BuiltSite:
    """Each step is skipped where its result is there, so a demo that was stopped goes on."""
    require_extra("local", "The demo", "torch", "transformers", "peft")
    context = _open(folder)
    adapter = context.root / "adapters" / TASK

    note(f"1/5 Adding the built-in {TASK} suite.")
    add_suites(context, TASK, TASK, SuiteOptions())
    note(f"2/5 Training a LoRA adapter for {MODEL}.")
    if not adapter.exists():
        train_model(context, LocalModel(MODEL), TASK, adapter, Training(steps=40))
    note("3/5 Running the model on the validation split, without and with the adapter.")
    done = {run.name for run in list_runs(context)}
    for name, model in (("base", LocalModel(MODEL)), ("patched", LocalModel(MODEL, adapter=str(adapter)))):
        if name not in done:
            run_sweep(context, Sweep([model], [f"{TASK}/validation"], RunOptions(name), {}))
    note(compare_runs(context, "base", "patched").summary)
    note("4/5 Evaluating the patch on the sealed held-out split, in four arms.")
    note(evaluate_patch(context, str(adapter), TASK).row["answer"])
    note("5/5 Building the site.")
    return build_site(context)


def _open(folder: Path) -> Context:
    config = folder / CONFIG_NAME
    if folder.exists() and any(folder.iterdir()):
        if not (config.is_file() and config.read_bytes().startswith(_MARK.strip().encode())):
            raise BenchlakeError(f"{folder} holds other files. Give the demo a new or empty folder.")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        config.write_text(_CONFIG, encoding="utf-8")
    return init_workspace(folder)
