"""Record a run's prompt, and rebuild the prompt from that record."""

from dataclasses import replace

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, sha256_text
from benchlake.runners.prompts import Prompting, Prompts
from benchlake.runners.shots import Shots
from benchlake.suites.sealing import Seal
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import StoredSuite, find_suite, list_suites, load_suite


def prompt_details(prompting: Prompting) -> dict[str, Json]:
    """The facts that join the run's provenance, and so its identity."""
    details: dict[str, Json] = {}
    if prompting.system is not None or prompting.append:
        details["own_prompt"] = True
    if prompting.input_template is not None:
        details["input_template_sha256"] = sha256_text(prompting.input_template)
    if prompting.shots:
        details |= {"shots": len(prompting.shots.cases), "shots_sha256": prompting.shots.sha256}
    return details


def prompt_record(suite: StoredSuite, prompting: Prompting, prompts: Prompts) -> dict[str, Json]:
    """Records are public, so this holds the prompt's text only where the suite is open."""
    record: dict[str, Json] = {"name": prompting.name, "sha256": prompting.sha256, "shot_ids": []}
    if shots := prompting.shots:
        record |= {"shots_from": shots.source.name, "shots_suite_id": shots.source.id}
        record |= {"shots_seed": shots.seed, "shot_ids": list(shots.public_ids)}
    if suite.facts.disclosure == "open":
        record |= {"system_prompt": prompts.system_prompt, "input_template": prompting.input_template}
        record |= {"examples": prompts.examples}
    return {key: value for key, value in record.items() if value is not None}


def with_prompt_of(context: Context, run: StoredRun, given: Prompting) -> Prompting:
    """`given`, with the run's input template, examples and name where it has none of its own."""
    record, shots = run.spec.prompt, given.shots
    if shots is None and (ids := record.get("shot_ids")):
        source = _source_of_shots(context, run)
        pool = load_suite(context, source)
        seal = Seal(pool)
        by_id = {seal.case_id(case.id): case for case in pool.cases}
        shots = Shots(source, record["shots_seed"], [by_id[case_id] for case_id in ids], ids)
    template = given.input_template or record.get("input_template")
    return replace(given, input_template=template, shots=shots, name=given.name or record.get("name"))


def _source_of_shots(context: Context, run: StoredRun) -> StoredSuite:
    record = run.spec.prompt
    if all(suite.id != record["shots_suite_id"] for suite in list_suites(context)):
        raise BenchlakeError(
            f"{run.name!r} drew its examples from {record['shots_from']}, and the lake no longer holds those "
            "cases. Add that suite again, or make a new run."
        )
    return find_suite(context, record["shots_suite_id"])


def prompt_sha256_of(run: StoredRun) -> str | None:
    """As `Prompting.sha256`. An older run recorded only the hash of its system prompt."""
    spec = run.spec
    if "sha256" in spec.prompt or not spec.provenance.details.get("own_prompt"):
        return spec.prompt.get("sha256")
    return spec.provenance.system_prompt_sha256 or sha256_text("")
