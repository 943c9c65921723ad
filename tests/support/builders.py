"""Suites and runs with chosen verdicts, stored through the real lake."""

from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.runs import store_run
from benchlake.warehouse.evidence.suites import store_suite


def case_id(index):
    return f"c{index:05d}"


def add_suite(workspace, name="quiz", n=10, *, families=None, scenarios=None, tags=None, **facts):
    """`families`, `scenarios` and `tags` are lists with one item a case. The scorer is `exact` by default."""
    cases = [
        Case(
            id=case_id(index),
            messages=[{"role": "user", "content": f"Question {index} of {name}"}],
            target=f"answer {index}",
            family=families[index] if families else None,
            scenario=scenarios[index] if scenarios else None,
            tags=tags[index] if tags else {},
        )
        for index in range(n)
    ]
    return store_suite(workspace, Suite(name, cases, SuiteFacts(**{"scorer": "exact", **facts})))


def add_run(workspace, suite, name, scores, *, provenance=None, **spec):
    """`scores` has one item for each of the suite's first cases: a score, or a list of them, one a trial.

    Scores between 0 and 1 need a suite whose scorer is `imported`.
    """
    grid = [score if isinstance(score, list | tuple) else [score] for score in scores]
    outputs = [
        Output(
            case_id(index),
            f"answer {index}" if score == 1 else "no",
            trial,
            "stop",
            reported_score=float(score),
        )
        for index, trials in enumerate(grid)
        for trial, score in enumerate(trials)
    ]
    spec = RunSpec(name, provenance or Provenance("predictions", model=name), trials=len(grid[0]), **spec)
    return store_run(workspace, suite, spec, outputs, [case_id(index) for index in range(len(grid))])
