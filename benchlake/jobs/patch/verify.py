"""`benchlake patch verify`: reproduce a version's held-out result, and record who checked what."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchlake.errors import BenchlakeError
from benchlake.hashing import sha256_file
from benchlake.jobs.patch.arms import Arms
from benchlake.jobs.patch.package import find_version, read_manifest
from benchlake.jobs.patch.regressions import planned_suite
from benchlake.jobs.patch.show import describe_evaluation
from benchlake.jobs.patch.sources import Mismatch, find_adapter, recall
from benchlake.runners.local.files import ModelFiles
from benchlake.runners.local.runner import LocalModel, LocalRunner
from benchlake.site.content.patch_evidence import PatchEvidence
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.patch_plans import PatchPlan
from benchlake.warehouse.evidence.patches import append_event, record_state
from benchlake.warehouse.evidence.suites import find_suite, load_suite


@dataclass(frozen=True, slots=True)
class Attestation:
    """What a person states, in their own words. It is published."""

    operator: str
    rights_check: str
    regression_check: str

    def __post_init__(self) -> None:
        for flag, text in zip(
            ("--operator", "--rights", "--regressions"), dataclasses.astuple(self), strict=True
        ):
            if not text.strip():
                raise BenchlakeError(f"{flag} cannot be empty: a verification records who checked what.")


def verify_patch(
    ctx: Context,
    name: str,
    attestation: Attestation,
    version: int | None = None,
    adapter: str | None = None,
    model: Mapping[str, Any] | None = None,
) -> PatchEvidence:
    """`name` is a patch's name or its package's folder. `model` overrides fields of `LocalModel`."""
    if isinstance(packaged := read_manifest(Path(name)).get("plan_sha256"), str):
        name, adapter = packaged[:16], adapter or name
    evaluation, before = find_version(ctx, name, version, "verified")
    plan = evaluation.plan
    source, files = find_adapter(ctx, plan, adapter)
    _check_package(files.folder, before)
    _check_suites(ctx, plan)
    runner = _open_base(ctx, plan, files, model or {})
    arms = Arms(ctx, plan, runner, attempt=len(before.verifications) + 1)
    arms.run_on_all("base")
    runner.attach_adapter(source)
    arms.run_on_all("patched")
    append_event(ctx, evaluation, "verify", {**dataclasses.asdict(attestation), "attempt": arms.attempt})
    record_state(ctx, evaluation)
    return describe_evaluation(ctx, evaluation)


def _check_package(folder: Path, evidence: PatchEvidence) -> None:
    """A package's manifest must be one that the lake recorded, and its files those of the manifest."""
    manifest = read_manifest(folder)
    if "plan_sha256" not in manifest:
        return
    changed = ["manifest.json"]
    if sha256_file(folder / changed[0]) in [event["manifest_sha256"] for event in evidence.history]:
        paths = {folder / name: digest for name, digest in manifest["files"].items()}
        changed = [path.name for path in paths if not path.is_file() or sha256_file(path) != paths[path]]
    if changed:
        raise Mismatch(
            f"{folder / changed[0]} is not as it was packaged. `benchlake patch package` writes it again."
        )


def _check_suites(ctx: Context, plan: PatchPlan) -> None:
    for planned in (plan.target, *plan.regressions):
        stored = find_suite(ctx, planned.id)
        load_suite(ctx, stored)
        if (scorer := planned_suite(ctx, stored).scorer) != planned.scorer:
            raise Mismatch(
                f"{plan.title} was scored by {planned.scorer}, and this is {scorer}. Put that back."
            )


def _open_base(ctx: Context, plan: PatchPlan, adapter: ModelFiles, chosen: Mapping[str, Any]) -> LocalRunner:
    subject, protocol = plan.subject, plan.protocol
    source = subject.base_model if subject.base_revision else recall(ctx, subject.base_sha256)
    if source is None and "model" not in chosen:
        raise BenchlakeError(f"Cannot tell where the base, {subject.base_model}, is. Give it with --base.")
    is_pinned = chosen.get("model", source) == subject.base_model
    settings = {"model": source, "revision": subject.base_revision if is_pinned else None, **chosen}
    if settings.pop("template_args", protocol.template_args) != protocol.template_args:
        raise Mismatch(f"{plan.title} was evaluated with other template arguments. Leave them out.")
    runner = LocalRunner(LocalModel(**settings, dtype=protocol.dtype, template_args=protocol.template_args))
    runner.session.expected_adapter = adapter
    if bool(runner.session.renderer_for(adapter).format.from_adapter) != bool(subject.adapter_prompt_sha256):
        was = "with" if subject.adapter_prompt_sha256 else "without"
        raise Mismatch(
            f"{plan.title} was evaluated {was} the adapter's own tokenizer and chat template. Verify its "
            "package with the same --chat-template, or evaluate the adapter again."
        )
    found = runner.describe()
    for part, digest, planned, flag in (
        ("weights", found.weights_sha256, subject.base_sha256, "--base"),
        ("tokenizer", found.tokenizer_sha256, protocol.tokenizer_sha256, "--base"),
        ("chat template", found.chat_template_sha256, protocol.chat_template_sha256, "--chat-template"),
    ):
        if digest != planned:
            raise Mismatch(f"{plan.title} was not evaluated with this base's {part}. Give the right {flag}.")
    return runner
