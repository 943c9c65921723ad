"""`run --against`: the baseline that a new run is compared with, and what the comparison shows."""

from collections.abc import Iterator, Sequence

from benchlake.errors import BenchlakeError
from benchlake.jobs.comparing.runs import compare_runs
from benchlake.runners.plan import StoppingRule
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun, find_run

DEFAULT_MARGIN_PP = 2.0


def stopping_rule(
    context: Context, against: str | None, until_decided: bool, margin_pp: float | None
) -> StoppingRule | None:
    """None without `until_decided`. A mistyped baseline is refused either way, before any model runs."""
    if against is None:
        if until_decided or margin_pp is not None:
            flag = "--until-decided" if until_decided else "--margin"
            raise BenchlakeError(f"{flag} needs a run to compare with. Add --against RUN.")
        return None
    baseline = find_run(context, against)
    if margin_pp is not None and not 0 <= margin_pp <= 100:
        raise BenchlakeError(f"--margin is a difference from 0 to 100 points, not {margin_pp}.")
    if not until_decided:
        return None
    if baseline.spec.until_decided:
        raise BenchlakeError(
            f"{baseline.name!r} was itself made with --until-decided. Extend it with `benchlake run "
            "--continue`, and give the new run to --against."
        )
    return StoppingRule(baseline, DEFAULT_MARGIN_PP if margin_pp is None else float(margin_pp))


def verdicts_against(
    context: Context, against: str | None, runs: Sequence[StoredRun], margin_pp: float | None
) -> Iterator[str]:
    if against is not None:
        yield from (_verdict(context, against, run, margin_pp) for run in runs)
        if len(runs) > 1 and "sweep_id" not in runs[0].spec.prompt:
            yield f"Each of these {len(runs)} tests stands alone, with no correction for their number."


def _verdict(context: Context, against: str, run: StoredRun, margin_pp: float | None) -> str:
    """`compare`'s verdict in words. For a run that could stop early, also why it ended."""
    rule = run.spec.until_decided
    try:
        found = compare_runs(context, against, run.id, margin=None if rule else margin_pp)
    except BenchlakeError as error:
        return f"{run.name} is stored, but cannot be compared with {against}. {error}"
    if not rule:
        return found.summary
    row, margin = found.row, rule["margin_pp"]
    if row["verdict"] in ("better", "worse"):
        outcome = f"Decided: {row['verdict']}."
    elif max(-row["ci_low"], row["ci_high"]) < margin / 100:
        outcome = f"Decided: within the margin of {margin:g} points."
    else:
        outcome = "Not decided, and no cases are left."
    return (
        f"{outcome} {found.summary} To rank, gate or compare it as an ordinary run, extend it: run the same "
        f"model with --continue {run.name}."
    )
