"""The ids under which a suite's cases are public."""

import hashlib

from benchlake.suites.case import Suite


class Seal:
    """Salts the ids of a sealed suite, and leaves those of any other as they are.

    The salt is a second hash of the cases. Whoever holds them derives the same one, so runs from two lakes
    pair; the published hash does not reveal it.
    """

    def __init__(self, suite: Suite) -> None:
        self.is_sealed = suite.facts.disclosure == "sealed"
        self._salt = bytes.fromhex(suite.digest(b"salt\n")) if self.is_sealed else b""

    def case_id(self, case_id: str) -> str:
        return self.digest("case", case_id) if self.is_sealed else case_id

    def family(self, family: str | None) -> str | None:
        return self.digest("family", family) if self.is_sealed and family is not None else family

    def digest(self, *parts: str) -> str:
        data = "\0".join(parts).encode("utf-8", "surrogatepass")
        return hashlib.blake2b(data, key=self._salt, digest_size=12).hexdigest()
