"""What every scorer does before it looks at an answer."""

from benchlake.hashing import Json
from benchlake.scoring.strict_json import NotJson, parse_object
from benchlake.scoring.verdict import Output


def unfinished(output: Output) -> str | None:
    """The failure of an output whose generation did not finish. It comes before any other failure."""
    if output.fault:
        return output.fault
    return "truncated" if output.is_truncated else None


def usable_text(output: Output) -> str:
    return "" if output.fault else output.text or ""


def read_object(output: Output) -> tuple[dict[str, Json] | None, str | None]:
    """The output as a strict JSON object, or else None and the reason in a sentence."""
    if output.fault:
        return None, None
    try:
        return parse_object(output.text or ""), None
    except NotJson as error:
        return None, f"The output is not one JSON object: {error}."
