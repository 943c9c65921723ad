"""Keeping a sealed suite's ids out of what an import prints."""

from collections.abc import Collection

from benchlake.errors import first_few
from benchlake.suites.case import Disclosure


def quoted_ids(ids: Collection[str], level: Disclosure) -> str:
    """The first few ids, to follow their count in a message. A sealed suite's are secret."""
    return "" if level == "sealed" else f": {first_few(ids)}"
