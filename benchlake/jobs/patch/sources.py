"""Where a patch's files were last seen.

A path can show a home folder, so it is kept in the workspace's cache and never in the lake. It is only a
hint: whatever is found there is held to the digests in the plan.
"""

from contextlib import suppress
from pathlib import Path

from benchlake.errors import BenchlakeError
from benchlake.runners.adapter_facts import settings_sha256
from benchlake.runners.local.files import ModelFiles, find_files
from benchlake.site.rendering.links import slug
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.patch_plans import PatchPlan


class Mismatch(BenchlakeError):
    """The files at hand are not the ones that were evaluated."""


def remember(ctx: Context, files: ModelFiles) -> None:
    hint = _hint_file(ctx, files.weights_sha256)
    with suppress(OSError):
        hint.parent.mkdir(parents=True, exist_ok=True)
        hint.write_text(files.name if files.revision else str(files.folder), encoding="utf-8")


def recall(ctx: Context, weights_sha256: str) -> str | None:
    hint = _hint_file(ctx, weights_sha256)
    source = hint.read_text(encoding="utf-8") if hint.is_file() else None
    return None if source and Path(source).is_absolute() and not Path(source).is_dir() else source


def package_folder(ctx: Context, plan: PatchPlan) -> Path:
    return ctx.root / "packages" / slug(plan.title)


def find_adapter(ctx: Context, plan: PatchPlan, given: str | None) -> tuple[str, ModelFiles]:
    """The adapter that the plan names: where the user says, or in its package, or where it was evaluated."""
    packaged = package_folder(ctx, plan)
    is_packaged = (packaged / "adapter_config.json").is_file()
    source = given or (str(packaged) if is_packaged else recall(ctx, plan.subject.adapter_sha256))
    if source is None:
        raise BenchlakeError(f"Cannot tell where the adapter of {plan.title} is. Give it with --adapter.")
    adapter = find_files(source, kind="adapter")
    for part, found, planned in (
        ("weights", adapter.weights_sha256, plan.subject.adapter_sha256),
        ("settings", settings_sha256(adapter), plan.subject.adapter_config_sha256),
        (
            "tokenizer and template",
            plan.subject.adapter_prompt_sha256 and adapter.prompt_sha256,
            plan.subject.adapter_prompt_sha256,
        ),
    ):
        if found != planned:
            raise Mismatch(
                f"The adapter in {source} is not the one evaluated as {plan.title}: its {part} have another "
                "hash. Give that one with --adapter, or evaluate this one as a new version."
            )
    return source, adapter


def _hint_file(ctx: Context, weights_sha256: str) -> Path:
    return ctx.cache / "sources" / slug(weights_sha256)
