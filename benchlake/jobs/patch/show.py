"""`benchlake patch show`."""

from collections.abc import Iterator

from benchlake.formatting import p_value, percent, points
from benchlake.site.content.patch_evidence import PatchEvidence, gather_evidence
from benchlake.site.content.patch_examples import ending
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.patches import Evaluation, find_evaluation, patch_warehouse
from benchlake.warehouse.query.result import Result, Row

_SHOWN = 5
_WIDTH = 60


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


def forgetting_tables(evidence: PatchEvidence) -> Iterator[tuple[str, Result]]:
    """The regression suites, then the slices and some of the cases that each lost, under their headings."""
    if not evidence.row["state"]:
        return
    suites = [
        {"suite": row["suite"], **_change(row), "outcome": row["outcome"]} for row in evidence.forgetting
    ]
    slices = [
        {"suite": row["suite"], "slice": row["value"], **_change(row), "p (Holm)": p_value(row["p_holm"])}
        for suite in evidence.forgetting
        for row in evidence.lost_slices(suite["suite"], _SHOWN)
    ]
    cases = [
        {
            "suite": case["suite"],
            "case": case["case_id"],
            **{
                key: case[key] and ending(" ".join(case[key].split()), _WIDTH)
                for key in ("request", "gold", "output")
            },
        }
        for suite in evidence.forgetting
        for case in evidence.examples_of("regression", suite["suite"])[:_SHOWN]
    ]
    for heading, rows in (
        ("What did it forget?", suites),
        ("Slices that fell", slices),
        (f"Cases lost, up to {_SHOWN} a suite", cases),
    ):
        if rows:
            yield heading, Result(list(rows[0]), rows)


def _change(row: Row) -> Row:
    return {
        "n": row["n"],
        "base": percent(row["base_rate"]),
        "patched": percent(row["patched_rate"]),
        "points": points(row["difference"]),
        "95% interval": f"{points(row['ci_low'])} to {points(row['ci_high'])}",
        "lost": row["introduced"],
        "fixed": row["fixed"],
    }


def conclusion(evidence: PatchEvidence) -> str:
    """The cautions, the state and the answer, in words."""
    row = evidence.row
    lines = []
    for caution in evidence.cautions:
        label = "Binding caution" if caution["is_binding"] else "Caution"
        lines.append(f"- {label if caution['is_raised'] else 'Clear'}: {caution['finding']}")
    families = [f for f in evidence.regressions if f["introduced"] and f["family"]]
    if broken := [f"{family['family']} {family['introduced']}" for family in families]:
        lines.append(f"- Regressions by family: {', '.join(broken[:12])}{', ...' * (len(broken) > 12)}.")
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
