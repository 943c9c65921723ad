"""The rule for names of runs and suites. Almost any text is allowed, since no path is built from it."""

from benchlake.errors import BenchlakeError

LONGEST_NAME = 200


def check_name(kind: str, name: str) -> None:
    if not name.strip() or name != name.strip() or not name.isprintable() or len(name) > LONGEST_NAME:
        raise BenchlakeError(
            f"{name[:LONGEST_NAME]!r} cannot name a {kind}. Use 1 to {LONGEST_NAME} printable characters "
            "with no space at either end."
        )
