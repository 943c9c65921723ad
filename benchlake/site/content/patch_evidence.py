"""All that is shown of one patch evaluation. Its page, its model card and `patch show` read the same rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchlake.config.patch import Patch
from benchlake.formatting import compact, plural
from benchlake.site.content.patch_examples import in_words
from benchlake.site.rendering.grouping import Groups
from benchlake.warehouse.evidence.patch_plans import PatchPlan
from benchlake.warehouse.evidence.patches import Evaluation
from benchlake.warehouse.query.result import Result, Row
from benchlake.warehouse.query.warehouse import Warehouse

FEW_FAMILIES = 30
_VIEWS = "evaluations arms cautions fields regressions examples history forgetting slices seeds"


@dataclass(frozen=True, slots=True)
class PatchEvidence:
    plan: PatchPlan
    declared: Patch
    summary: Result
    """Its one row of `patch_evaluations`."""
    arms: Result
    cautions: Result
    fields: Result
    regressions: Result
    examples: Result
    history: Result
    forgetting: Result
    slices: Result
    seeds: Result
    """Its row of `patch_seeds`, if it has one."""
    suite: Row | None
    """The target's row of `suites`; None once it has been purged."""
    run: Row | None
    """The patched arm's row of `runs`, for the environment."""
    libraries: str | None

    @property
    def row(self) -> Row:
        return self.summary.one()

    @property
    def verifications(self) -> list[Row]:
        return [event for event in self.history if event["action"] == "verify"]

    def lost_slices(self, suite: str, most: int) -> list[Row]:
        """The suite's slices that fell: the clearest few, and all that are significantly worse."""
        fallen = [row for row in self.slices if row["suite"] == suite and row["difference"] < 0]
        return [row for place, row in enumerate(fallen) if place < most or row["is_worse"]]

    def examples_of(self, kind: str, suite: str | None = None) -> list[Row]:
        return [
            in_words(row) for row in self.examples if row["kind"] == kind and suite in (None, row["suite"])
        ]

    @property
    def limits(self) -> list[str]:
        """What the evidence does not show: derived from its facts, then in the author's words."""
        return [*self._limits_of_data(), *self._limits_of_protocol(), *self.declared.limits]

    def _limits_of_data(self) -> Iterator[str]:
        row, suite = self.row, self.suite or {}
        name, details = row["suite"], {tag["name"]: tag["value"] for tag in suite.get("details") or ()}
        if suite and not suite["is_latest"]:
            yield f"{name} has changed since. These figures are for its earlier cases and gold answers."
        if suite.get("is_synthetic"):
            yield f"The cases of {name} are generated from templates. Real requests are messier."
        if suite and suite["disclosure"] != "sealed":
            yield f"{name} is not sealed, so later patches can be fitted to it."
        elif details.get("seed") == "public":
            yield (
                f"{name} is sealed but not secret: it was generated with no private seed, so anyone with "
                "benchlake can regenerate it."
            )
        if (row["n_uses"] or 0) > 1:
            yield (
                f"{name} has been used {row['n_uses']} times, and this was use {row['use_number']}. "
                "The best of several tries looks better than it is."
            )
        if row["n_families"] and row["n_families"] < FEW_FAMILIES:
            families = plural(row["n_families"], "family", "families")
            yield f"The cases come in only {families}, so the test of the gain is weak."
        yield from self.plan.leakage
        if self.run and self.run["marks"]:
            yield f"The patched arm is marked: {self.run['marks']}."

    def _limits_of_protocol(self) -> Iterator[str]:
        row, run = self.row, self.run
        size = f" ({compact(run['parameters'])} parameters)" if run and run["parameters"] else ""
        yield f"One adapter was tested on one base, {row['base_model']}{size}. Others may differ."
        decoding = f"Only greedy decoding was evaluated, with at most {row['max_new_tokens']} new tokens"
        if self.plan.regression.max_new_tokens:
            decoding += ", except that each regression suite kept its own decoding"
        if self.plan.more_seeds:
            yield f"{decoding}. Sampling was not measured."
            yield f"The other seeds answered only {row['suite']}. All else is about {row['adapter']} alone."
        else:
            yield f"{decoding}. Neither sampling nor another training seed was measured."
        if run:
            yield (
                f"The arms ran on {run['device']} in {run['dtype']}, through PyTorch and PEFT. Other devices "
                "can differ slightly, and other runtimes and merged or quantized weights are untested."
            )
        yield f"Nothing is known of behaviour outside {row['suite']} and {row['regression_suite']}."


def gather_evidence(warehouse: Warehouse, evaluations: Sequence[Evaluation]) -> list[PatchEvidence]:
    """Query each view once, however many evaluations there are."""
    views = [Groups(warehouse.select(f"patch_{view}"), "evaluation_id") for view in _VIEWS.split()]
    suites = {row["suite_id"]: row for row in warehouse.select("suites")}
    runs = {(row["invocation"], row["suite_id"]): row for row in warehouse.select("runs", arm="patched")}
    libraries = Groups(warehouse.select("run_facts", section="libraries"), "run_id")
    declared = {patch.name: patch for patch in warehouse.config.patches}

    def evidence(evaluation: Evaluation) -> PatchEvidence:
        plan = evaluation.plan
        summary, arms, cautions, fields, regressions, examples, history, forgetting, slices, seeds = (
            view[evaluation.id] for view in views
        )
        run = runs.get((summary.one()["plan_sha256"], plan.target.id))
        versions = libraries[run["run_id"]].rows if run else []
        return PatchEvidence(
            plan,
            declared.get(plan.patch, Patch(plan.patch)),
            summary,
            arms,
            cautions,
            fields,
            regressions,
            examples,
            history,
            forgetting,
            slices,
            seeds,
            suites.get(plan.target.id),
            run,
            ", ".join(f"{fact['fact'].removeprefix('libraries.')} {fact['value']}" for fact in versions)
            or None,
        )

    return [evidence(evaluation) for evaluation in evaluations]
