"""One row per run and recorded fact, with the value as text."""

from collections.abc import Iterator, Mapping

from benchlake.hashing import Json, canonical_json
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse

COLUMNS = {
    "run_id": "VARCHAR",
    "position": "INTEGER",
    "section": "VARCHAR",
    "fact": "VARCHAR",
    "value": "VARCHAR",
}
IS_PER_RUN = True

_SECTIONS = {
    "model": ("model", "revision", "weights_sha256", "parameters", "licence", "adapter", "adapter_sha256"),
    "prompt": ("tokenizer_sha256", "chat_template_sha256", "system_prompt_sha256"),
    "environment": ("runner", "engine", "device", "dtype", "quantization", "host"),
}


def rows(warehouse: Warehouse) -> Iterator[Row]:
    for entry in warehouse.runs_in_scope():
        for position, (section, fact, value) in enumerate(_facts(entry.facts)):
            text = value if value is None or isinstance(value, str) else canonical_json(value)
            yield {"run_id": entry.id, "position": position, "section": section, "fact": fact, "value": text}


def _facts(facts: Mapping[str, Json]) -> Iterator[tuple[str, str, Json]]:
    provenance, run, scorer = facts["provenance"], facts["run"], facts["scorer"]
    yield "cases", "suite_sha256", facts["suite_sha256"]
    yield "cases", "case_list_sha256", facts["case_list_sha256"]
    yield "cases", "trials", run["trials"]
    yield "scorer", "scorer", f"{scorer['name']} {scorer['version']}"
    yield "scorer", "scorer_sha256", scorer["sha256"]
    yield from (("scorer", f"scorer.{key}", value) for key, value in run["scorer_options"].items())
    for section, keys in _SECTIONS.items():
        yield from ((section, key, provenance[key]) for key in keys)
    for section in ("decoding", "recipe", "libraries", "details"):
        yield from ((section, f"{section}.{key}", value) for key, value in provenance[section].items())
