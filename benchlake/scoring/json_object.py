"""The `json` scorer: the whole output is one JSON object, equal to the gold."""

from dataclasses import replace

from benchlake.hashing import Json
from benchlake.scoring.fields import compare_fields, first_difference
from benchlake.scoring.outputs import read_object, unfinished
from benchlake.scoring.strict_json import gold_object, value_text
from benchlake.scoring.verdict import Options, Output, Scorer, Verdict
from benchlake.suites.case import Case


def judge(case: Case, output: Output, options: Options) -> Verdict:
    answer, detail = read_object(output)
    fields = compare_fields(_fields(case.target), _fields(answer or {}))
    is_valid = answer is not None and answer.keys() == case.target.keys()
    if answer is None:
        failure: str | None = "unparseable"
    elif detail := first_difference(fields):
        failure = "wrong_fields" if is_valid else "schema"
    else:
        failure = None
    failure = unfinished(output) or failure
    return Verdict(
        score=0.0 if failure else 1.0,
        failure=failure,
        is_parsed=answer is not None,
        is_valid=is_valid,
        fields=fields,
        detail=detail,
    )


def _fields(members: dict[str, Json]) -> dict[str, str]:
    return {name: value_text(value) for name, value in members.items()}


SCORER = Scorer(
    name="json",
    version="1",
    definition=(
        "A case is correct when generation finished and the whole output is one JSON object with exactly the "
        "gold's keys and values. Key order and spacing are free; nothing is extracted or repaired. Empty, "
        "unparseable and truncated outputs are wrong, and every case counts."
    ),
    judge=judge,
    modules=tuple(
        f"benchlake.scoring.{module}" for module in ("json_object", "fields", "outputs", "strict_json")
    ),
    prepare=lambda case: replace(case, target=gold_object(case)),
)
