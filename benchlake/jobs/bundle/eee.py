"""Runs as Every Eval Ever 0.3.0 records, laid out as that project's data store expects."""

import json
import uuid
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path

from benchlake.hashing import Json, compact_json, sha256_file, sha256_text
from benchlake.ingest.chat import content_text
from benchlake.jobs.bundle.manifest import write_json
from benchlake.jobs.bundle.tables import metric_of, slug, stored_rows, write_json_lines
from benchlake.warehouse.evidence.suites import StoredSuite
from benchlake.warehouse.query.result import Row
from benchlake.warehouse.query.warehouse import Warehouse
from benchlake.warehouse.store.tables import CASES, OUTPUTS, VERDICTS

SCHEMA_VERSION = "0.3.0"

_RUN_FACTS = ("run_name", "run_id", "marks", "scorer", "scorer_version", "scorer_sha256", "suite_sha256")
_MODEL_FACTS = ("revision", "weights_sha256", "parameters", "licence", "adapter", "adapter_sha256", "dtype")
_DEPLOYMENTS = {"local": "self_deployed"}


def write_eee(warehouse: Warehouse, folder: Path, version: str) -> None:
    """A record for each run with a rate. Instance rows hold the gold, so only open suites get them."""
    scores = {row["run_id"]: row for row in warehouse.select("run_scores")}
    suites = {entry.id: StoredSuite(entry) for entry in warehouse.catalogue.of_kind("suite")}
    for run in warehouse.select("runs", status="finished"):
        if scores[run["run_id"]]["rate"] is None:
            continue
        suite = suites[run["suite_id"]]
        record = _aggregate(run, scores[run["run_id"]], suite, version)
        developer, _, model = record["model_info"]["id"].rpartition("/")
        name = uuid.UUID(sha256_text(run["run_id"])[:32], version=4)
        stem = f"data/{slug(suite.name)}/{slug(developer or 'unknown')}/{slug(model)}/{name}"
        if suite.facts.disclosure == "open":
            samples = folder / f"{stem}_samples.jsonl"
            write_json_lines(samples, _instances(warehouse, run, suite, record))
            record["detailed_evaluation_results"] = {
                "format": "jsonl",
                "file_path": f"{stem}_samples.jsonl",
                "hash_algorithm": "sha256",
                "checksum": sha256_file(samples),
                "total_rows": run["n"] * run["trials"],
            }
        write_json(folder / f"{stem}.json", record)


def _aggregate(run: Row, score: Row, suite: StoredSuite, version: str) -> dict[str, Json]:
    model = run["model"] or run["run_name"]
    timestamp = str(int(run["created_at"].replace(tzinfo=UTC).timestamp()))
    settings = {"temperature": run["temperature"], "max_tokens": run["max_new_tokens"]}
    return {
        "schema_version": SCHEMA_VERSION,
        "evaluation_id": f"{slug(suite.name)}/{slug(model)}/{timestamp}-{run['run_id']}",
        "retrieved_timestamp": timestamp,
        "source_metadata": {
            "source_name": "benchlake",
            "source_type": "evaluation_run",
            "source_organization_name": "unknown",
            "evaluator_relationship": "other",
            "additional_details": _texts(run, _RUN_FACTS),
        },
        "eval_library": {"name": "benchlake", "version": version},
        "model_info": {
            "name": run["label"] or model,
            "id": model,
            "additional_details": {
                "deployment_type": _DEPLOYMENTS.get(run["runner"], "unknown"),
                "model_availability": "unknown",
                **_texts(run, _MODEL_FACTS),
            },
        },
        "evaluation_results": [
            {
                "evaluation_result_id": run["run_id"],
                "evaluation_name": suite.name,
                "source_data": {"dataset_name": suite.facts.source or suite.name, "source_type": "other"},
                "metric_config": {
                    "evaluation_description": run["scorer_definition"],
                    "metric_name": metric_of(run),
                    "metric_unit": "proportion",
                    "lower_is_better": False,
                    "score_type": "continuous",
                    "min_score": 0.0,
                    "max_score": 1.0,
                },
                "score_details": _score_details(run, score),
                "generation_config": {
                    "generation_args": {k: v for k, v in settings.items() if v is not None}
                },
            }
        ],
    }


def _score_details(run: Row, score: Row) -> dict[str, Json]:
    wilson = "Wilson, clustered by family" if score["n_families"] else "Wilson"
    interval = {
        "lower": round(score["ci_low"], 12),
        "upper": round(score["ci_high"], 12),
        "confidence_level": 0.95,
        "method": "anytime-valid confidence sequence" if run["is_anytime"] else wilson,
    }
    uncertainty = {"confidence_interval": interval, "num_samples": score["n"]}
    return {"score": round(score["rate"], 12), "uncertainty": uncertainty}


def _instances(warehouse: Warehouse, run: Row, suite: StoredSuite, record: Json) -> Iterator[dict[str, Json]]:
    entry = next(entry for entry in warehouse.catalogue.of_kind("run") if entry.id == run["run_id"])
    cases = {row["case_id"]: _input(row) for row in stored_rows(warehouse, suite.entry, CASES.name)}
    verdicts = stored_rows(warehouse, entry, VERDICTS.name)
    scores = {(row["case_id"], row["trial"]): (row["score"], row["failure"]) for row in verdicts}
    for output in stored_rows(warehouse, entry, OUTPUTS.name):
        raw, reference = cases[output["case_id"]]
        score, failure = scores[output["case_id"], output["trial"]]
        facts = {"epoch": output["trial"] + 1, "stop_reason": output["finish_reason"], "failure": failure}
        texts = [text for text in (output["output"], output["tool_calls"]) if text is not None]
        instance = {
            "schema_version": SCHEMA_VERSION,
            "evaluation_id": record["evaluation_id"],
            "model_id": record["model_info"]["id"],
            "evaluation_name": suite.name,
            "evaluation_result_id": run["run_id"],
            "sample_id": output["case_id"],
            "sample_hash": sha256_text(raw + "".join(reference)),
            "interaction_type": "single_turn",
            "input": {"raw": raw, "formatted": output["prompt"], "reference": reference},
            "output": {
                "raw": texts,
                "reasoning_trace": [output["reasoning"]] if output["reasoning"] else None,
            },
            "answer_attribution": [],
            "evaluation": {"score": score, "is_correct": score == 1},
            "performance": {"latency_ms": output["latency_ms"]},
            "error": output["fault"] and (output["error"] or output["fault"]),
            "metadata": _texts(facts, tuple(facts)),
        }
        if None not in (used := (output["prompt_tokens"], output["generated_tokens"])):
            instance["token_usage"] = {
                "input_tokens": used[0],
                "output_tokens": used[1],
                "total_tokens": sum(used),
            }
        yield instance


def _input(case: Row) -> tuple[str, list[str]]:
    messages, target = json.loads(case["messages"]), json.loads(case["target"])
    raw = content_text(messages[0].get("content")) if len(messages) == 1 else case["messages"]
    if isinstance(target, list) and target and all(isinstance(item, str) for item in target):
        return raw, target
    return raw, [target if isinstance(target, str) else compact_json(target)]


def _texts(row: Row, names: tuple[str, ...]) -> dict[str, str]:
    return {name: str(row[name]) for name in names if row[name] is not None}
