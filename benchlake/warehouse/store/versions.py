"""Versions of a suite. Each is an entry of its own, whose record lists the ids of the versions before it.

The latest has the suite's name, and an earlier one is shown as `NAME@v1`. So whatever groups by name keeps
versions apart, and the order of versions never rests on a clock.
"""

from collections.abc import Mapping, Sequence

from benchlake.hashing import Json

EARLIER = "earlier_versions"


def earlier_ids(facts: Mapping[str, Json]) -> Sequence[str]:
    """Oldest first."""
    ids: Sequence[str] = facts.get(EARLIER, ())
    return ids


def version_of(facts: Mapping[str, Json]) -> int:
    return len(earlier_ids(facts)) + 1


def version_name(name: str, version: int) -> str:
    return f"{name}@v{version}"


def latest_ids(suites: Mapping[str, Mapping[str, Json]]) -> dict[str, str]:
    """For each suite that has a later version, the id of the latest. `suites` holds their facts by id.

    Two clones can each correct one suite. It then belongs to the correction that kept its name.
    """
    replaced = {each for facts in suites.values() for each in earlier_ids(facts)}
    latest: dict[str, str] = {}
    for suite_id in sorted(suites.keys() - replaced):
        name = suites[suite_id].get("name")
        for each in earlier_ids(suites[suite_id]):
            if each in suites and (each not in latest or suites[each].get("name") == name):
                latest[each] = suite_id
    return latest
