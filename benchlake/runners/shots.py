"""Few-shot examples: solved cases of another split, put before each request."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from benchlake.errors import BenchlakeError
from benchlake.formatting import plural
from benchlake.hashing import canonical_json, sha256_json
from benchlake.suites.case import Case, Suite, privacy
from benchlake.suites.sealing import Seal
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.suites import StoredSuite, load_suite


@dataclass(frozen=True, slots=True)
class Shots:
    source: StoredSuite
    seed: int
    cases: Sequence[Case]
    public_ids: Sequence[str]

    @property
    def sha256(self) -> str:
        """This hash is public, so for private cases it covers their suite's hash and not their text."""
        if self.source.facts.disclosure != "open":
            return sha256_json([self.source.sha256, self.public_ids])
        return sha256_json([[case.messages, case.choices, case.target] for case in self.cases])


def draw_shots(context: Context, source: StoredSuite, asked: StoredSuite, n: int, seed: int) -> Shots:
    """The first `n` cases of a seeded order, so a larger `n` keeps the examples of a smaller one."""
    _require_fit(source, asked)
    pool = load_suite(context, source)
    usable = _in_seeded_order(pool, load_suite(context, asked), seed)
    if len(usable) < n:
        raise BenchlakeError(
            f"--shots {n} is too many: {source.name} has {plural(len(usable), 'case')} with a gold answer "
            f"whose request and family are not in {asked.name}. Ask for fewer, or give --shots-from SUITE."
        )
    seal = Seal(pool)
    return Shots(source, seed, usable[:n], [seal.case_id(case.id) for case in usable[:n]])


def _require_fit(source: StoredSuite, asked: StoredSuite) -> None:
    if source.sha256 == asked.sha256:
        raise BenchlakeError(
            f"Examples from {asked.name} itself would give its answers away. Give --shots-from another split."
        )
    if privacy(source.facts.disclosure) > privacy(asked.facts.disclosure):
        raise BenchlakeError(
            f"{source.name} has the disclosure level {source.facts.disclosure!r}, and a run on {asked.name} "
            f"({asked.facts.disclosure!r}) would publish its examples. Give --shots-from an open split."
        )
    if source.facts.scorer != asked.facts.scorer:
        raise BenchlakeError(
            f"{source.name} is scored by {source.facts.scorer} and {asked.name} by {asked.facts.scorer}, so "
            "its answers have another form. Give --shots-from a split of the same task."
        )


def _in_seeded_order(pool: Suite, asked: Suite, seed: int) -> list[Case]:
    """The scenarios take turns, so a few examples show as many labels as they can."""

    def request_of(case: Case) -> str:
        return " ".join(canonical_json(case.messages).casefold().split())

    requests = set(map(request_of, asked.cases))
    families = {case.family for case in asked.cases} - {None}
    by_scenario = defaultdict(list)
    for case in sorted(pool.cases, key=lambda case: sha256_json([seed, case.id])):
        if case.target is not None and case.family not in families and request_of(case) not in requests:
            by_scenario[case.scenario].append(case)
    return [case for case in chain.from_iterable(zip_longest(*by_scenario.values())) if case]
