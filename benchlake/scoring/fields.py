"""Per-field differences between a gold answer and an output."""

from collections.abc import Iterable, Mapping

from benchlake.scoring.verdict import FieldResult


def compare_fields(expected: Mapping[str, str], actual: Mapping[str, str]) -> list[FieldResult]:
    """Compare two maps from field names to JSON text: the gold's fields, then the output's extra ones."""
    results = [
        FieldResult(name, text == actual.get(name), text, actual.get(name)) for name, text in expected.items()
    ]
    if actual.keys() != expected.keys():
        results += [FieldResult(name, False, None, actual[name]) for name in actual if name not in expected]
    return results


def first_difference(fields: Iterable[FieldResult]) -> str | None:
    """The first wrong field, in a sentence."""
    for name, is_correct, expected, actual in fields:
        if not is_correct:
            return (
                f"{name[:80]}: expected {(expected or 'nothing')[:200]}, got {(actual or 'nothing')[:200]}."
            )
    return None
