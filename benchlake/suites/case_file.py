"""Cases as the rows of a file that `suite add` reads."""

from collections.abc import Iterator, Sequence

from benchlake.hashing import Json
from benchlake.suites.case import Case


def case_file_rows(cases: Sequence[Case]) -> Iterator[dict[str, Json]]:
    """A lone message is written as `input`, which is easier to correct than a chat."""
    is_plain = all(len(case.messages) == 1 and _is_text(case.messages[0]) for case in cases)
    for case in cases:
        request = {"input": case.messages[0]["content"]} if is_plain else {"messages": case.messages}
        # A scenario that only repeats the gold would be left behind when the gold is corrected.
        scenario = None if case.scenario == case.target else case.scenario
        optional = {"choices": case.choices, "tools": case.tools, "family": case.family, "scenario": scenario}
        row = {"id": case.id, **request, "target": case.target}
        row |= {name: value for name, value in optional.items() if value}
        yield row | {name: value for name, value in case.tags.items() if name not in row}


def _is_text(message: dict[str, Json]) -> bool:
    return (
        message.keys() == {"role", "content"}
        and message["role"] == "user"
        and isinstance(message["content"], str)
    )
