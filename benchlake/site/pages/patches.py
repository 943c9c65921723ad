"""The catalogue of patches, a page for each version, and the methodology behind them."""

from collections.abc import Iterator

from benchlake.console import warn
from benchlake.errors import suggest
from benchlake.site import charts
from benchlake.site.content.patch_card import loading_code
from benchlake.site.content.patch_evidence import PatchEvidence, gather_evidence
from benchlake.site.page import Build, Page, Part, Piece
from benchlake.site.rendering import links
from benchlake.warehouse.evidence.patch_plans import Thresholds
from benchlake.warehouse.evidence.patches import for_patches, list_evaluations

ARM_NAMES = {"base": "Base", "control": "Prompt-only control", "patched": "Patched", "rollback": "Rollback"}


def pages(build: Build) -> Iterator[Piece]:
    warehouse = build.warehouse
    evaluations = [found for found in list_evaluations(warehouse.catalogue) if found.plan.is_held_out]
    names = {evaluation.plan.patch for evaluation in evaluations}
    for unknown in (patch.name for patch in build.ctx.config.patches if patch.name not in names):
        warn(f"[[patch]] describes {unknown!r}, which has no held-out evaluation.{suggest(unknown, names)}")
    if not evaluations:
        return
    patch_runs = for_patches(warehouse)
    versions = gather_evidence(patch_runs, evaluations)
    catalogue = patch_runs.select("patches")
    versions.sort(key=lambda evidence: (evidence.plan.patch, evidence.plan.number, evidence.plan.sha256))
    paths = _paths(versions)
    latest = {evidence.plan.patch: evidence for evidence in versions}
    shared = {"catalogue": catalogue, "paths": paths, "latest": list(latest.values()), "arm_names": ARM_NAMES}
    yield Page("patches/", "Patches", "patch/catalogue.md", shared, nav=("Patches",))
    yield Part("", "parts/patches.md", shared)
    for evidence in versions:
        plan, title = evidence.plan, f"{evidence.plan.patch}, version {evidence.plan.number}"
        context = {
            **shared,
            "evidence": evidence,
            "row": evidence.row,
            "siblings": [other for other in versions if other.plan.patch == plan.patch],
            "drawings": [
                _chart(evidence, suite) for suite in dict.fromkeys(a["suite"] for a in evidence.arms)
            ],
            "runs": {(arm["suite"], arm["arm"]): arm["run_id"] for arm in evidence.arms},
            "code": loading_code(plan),
        }
        nav = ("Patches", title) if latest[plan.patch] is evidence else ()
        yield Page(paths[evidence.row["evaluation_id"]], title, "patch/version.md", context, nav, True)
    yield _methodology(build, versions, paths)


def _paths(versions: list[PatchEvidence]) -> dict[str, str]:
    """Two merged lakes can each have made a version 1, and each keeps its page."""
    paths: dict[str, str] = {}
    for evidence in versions:
        key, path = evidence.row["evaluation_id"], f"patches/{links.slug(evidence.plan.title)}"
        paths[key] = f"{path}-{key}/" if f"{path}/" in paths.values() else f"{path}/"
    return paths


def _methodology(build: Build, versions: list[PatchEvidence], paths: dict[str, str]) -> Page:
    plans = [evidence.plan for evidence in versions]
    roles = {plan.train.id: "Training and worked examples" for plan in plans}
    roles |= {suite.id: "Regression" for plan in plans for suite in plan.regressions}
    roles |= {plan.target.id: "Held-out" for plan in plans}
    arms = [run for run in build.runs.values() if run["invocation"] in {plan.sha256 for plan in plans}]
    roles = {run["suite_id"]: "Examples" for run in arms} | roles
    context = {
        "versions": versions,
        "paths": paths,
        "roles": roles,
        "suites": build.warehouse.select("suites", suite_id=sorted(roles)),
        "uses": {row["suite_id"]: row for row in build.warehouse.select("suite_uses")},
        "scorers": sorted(
            {(r["scorer"], r["scorer_version"], r["scorer_sha256"], r["scorer_definition"]) for r in arms}
        ),
        "defaults": Thresholds(),
    }
    nav = ("Patches", "Methodology")
    return Page("patches/methodology/", "Evaluation methodology", "patch/methodology.md", context, nav, True)


def _chart(evidence: PatchEvidence, suite: str) -> charts.Chart:
    estimates = [
        charts.Estimate(
            ARM_NAMES.get(arm["arm"], "Another seed") + (f" ({arm['marks']})" if arm["marks"] else ""),
            arm["rate"],
            arm["ci_low"],
            arm["ci_high"],
            href=links.run_url(arm["run_name"]),
            series=1 if arm["arm"] in ("base", "control", "rollback") else 0,
        )
        for arm in evidence.arms
        if arm["suite"] == suite
    ]
    return charts.intervals(f"{suite}, with 95% intervals", estimates)
