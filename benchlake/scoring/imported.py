"""The `imported` scorer: another tool's verdict, kept as it was given."""

from benchlake.scoring.outputs import unfinished
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import Options, Output, Verdict
from benchlake.suites.case import Case


def score(case: Case, output: Output, options: Options) -> Verdict:
    # Truncation does not overrule the source: its own rules decided what a cut-off answer is worth.
    reported = 0.0 if output.fault else output.reported_score
    if reported == 1:
        return Verdict(1.0, is_imported=True)
    failure = unfinished(output) or ("unscored" if reported is None else "wrong_answer")
    return Verdict(reported or 0.0, failure, is_imported=True)


TASK = Task(
    name="imported",
    version="1",
    definition=(
        "Each score is the one that the source recorded; benchlake did not recompute it. A case that the "
        "source left missing, errored or unscored counts as 0, and stays in the denominator."
    ),
    score=score,
    is_imported=True,
)
