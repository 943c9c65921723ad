"""`benchlake patch show`."""

from benchlake.site.patch_evidence import PatchEvidence, gather_evidence
from benchlake.warehouse.context import Context
from benchlake.warehouse.patches import Evaluation, find_evaluation, patch_warehouse
from benchlake.warehouse.result import Result


def list_patches(ctx: Context) -> Result:
    """Every version, and every development check."""
    with patch_warehouse(ctx) as warehouse:
        return warehouse.select("patch_evaluations")


def show_patch(ctx: Context, name: str, version: int | None = None) -> PatchEvidence:
    return describe_evaluation(ctx, find_evaluation(ctx, name, version))


def describe_evaluation(ctx: Context, evaluation: Evaluation) -> PatchEvidence:
    with patch_warehouse(ctx) as warehouse:
        (evidence,) = gather_evidence(warehouse, [evaluation])
    return evidence
