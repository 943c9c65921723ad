"""`benchlake patch show`."""

from benchlake.site.content.patch_evidence import PatchEvidence, gather_evidence
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.patches import Evaluation, find_evaluation, patch_warehouse
from benchlake.warehouse.query.result import Result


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


def conclusion(evidence: PatchEvidence) -> str:
    """The cautions, the state and the answer, in words."""
    row = evidence.row
    lines = []
    for caution in evidence.cautions:
        label = "Binding caution" if caution["is_binding"] else "Caution"
        lines.append(f"- {label if caution['is_raised'] else 'Clear'}: {caution['finding']}")
    if broken := [
        f"{f['family'] or 'no family'} {f['introduced']}" for f in evidence.regressions if f["introduced"]
    ]:
        lines.append(f"- Regressions introduced: {', '.join(broken[:12])}{', ...' * (len(broken) > 12)}.")
    if row["state"]:
        lines.append(f"- This was use {row['use_number']} of {row['suite']}, which has had {row['n_uses']}.")
    for event in evidence.verifications:
        outcome = "Reproduced" if event["is_reproduced"] else "Not reproduced"
        changed = f"{event['verdicts_changed']} of {event['n_verdicts']} verdicts changed"
        lines.append(f"- {outcome} by {event['operator']}: {changed}.")
    state = f"{'is' if row['version'] else 'would be'} {row['state']}" if row["state"] else "has no state"
    lines += [
        "",
        f"{evidence.plan.title} {state}. {row['reason']}",
        "",
        f"Is it safe to ship? {row['answer']}",
    ]
    return "\n".join(lines)
