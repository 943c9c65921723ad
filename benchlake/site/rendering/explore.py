"""Query strings that open the case browser and the SQL page at a given view."""

from typing import Literal, TypeAlias
from urllib.parse import quote, urlencode

Outcome: TypeAlias = Literal[
    "correct", "wrong", "both", "baseline_only", "candidate_only", "neither", "better", "worse", "changed"
]
Flag: TypeAlias = Literal["truncated", "unparsed", "invalid", "false_action", "fault"]


def cases_query(
    run: str | None = None,
    *,
    baseline: str | None = None,
    suite: str | None = None,
    outcome: Outcome | None = None,
    dimension: str | None = None,
    value: str | None = None,
    failure: str | None = None,
    field: str | None = None,
    flag: Flag | None = None,
    side: Literal["baseline"] | None = None,
    case: str | None = None,
) -> str:
    """The `?...` that selects cases. `run`, `baseline` and `suite` are ids, and every filter must hold.

    With a `baseline`, `run` is the candidate. `failure`, `field`, `flag` and the outcomes `correct` and
    `wrong` then test the candidate, unless `side` is `baseline`.
    """
    return _query_string(
        {
            "suite": suite,
            "baseline": baseline,
            "run": run,
            "outcome": outcome,
            "dimension": dimension,
            "value": value,
            "failure": failure,
            "field": field,
            "flag": flag,
            "side": side,
            "case": case,
        }
    )


def sql_query(sql: str) -> str:
    """The `?...` that puts a query in the SQL page's editor."""
    return _query_string({"query": sql})


def _query_string(parameters: dict[str, str | None]) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    # Underscores and dots in values could read as Markdown or as a path, so they are encoded too.
    return "?" + urlencode(given, quote_via=quote, errors="replace").replace("_", "%5F").replace(
        "..", "%2E%2E"
    )
