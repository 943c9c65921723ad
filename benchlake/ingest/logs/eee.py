"""Every Eval Ever records: an aggregate file, a file of instance rows, or both."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.console import warn
from benchlake.hashing import Json
from benchlake.ingest.chat import content_text
from benchlake.ingest.files.json_stream import read_json
from benchlake.ingest.files.tables import open_table, table_stem, table_suffix
from benchlake.ingest.importer import Found, Importer, ImportOptions
from benchlake.ingest.logs.log import Headline, Log, Sample, count, expecting, number, with_choices
from benchlake.ingest.logs.runs import found_in
from benchlake.ingest.redaction import public_facts, redact_name, redact_text
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case
from benchlake.text import open_bytes, read_start
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance

_METRIC = "score"


def detect(path: Path) -> bool:
    return _is_aggregate(path) or _has_keys(path, "evaluation_id", "model_id", "sample_id")


def _is_aggregate(path: Path) -> bool:
    return _has_keys(path, "evaluation_id", "model_info") or _has_keys(
        path, "evaluation_results", "metric_config"
    )


def _has_keys(path: Path, *keys: str) -> bool:
    start = read_start(path) if table_suffix(path) in (".json", ".jsonl") else ""
    return all(re.search(rf'(?<!\\)"{key}"\s*:', start) for key in keys)


def read(context: Context, paths: Sequence[Path], options: ImportOptions) -> Iterator[Found]:
    return found_in(context, _logs(paths), options)


def _logs(paths: Sequence[Path]) -> Iterator[Log]:
    beside = (path.with_name(table_stem(path).removesuffix("_samples") + ".json") for path in paths)
    aggregates = {
        path.resolve(): path for path in (*beside, *paths) if path.is_file() and _is_aggregate(path)
    }
    covered = set(aggregates)
    for path in aggregates.values():
        record = read_json(path)
        with expecting("an Every Eval Ever record", path):
            instances = _instances_file(path, record)
            covered |= {instances.resolve()} if instances else set()
            yield from _logs_of_record(path, record, instances)
    for path in paths:
        if path.resolve() not in covered:
            tasks = _read_instances(path)
            for (stamp, model, task, _), samples in tasks.items():
                log = Log(
                    path, task, Provenance("eee", redact_name(model)), stamp, is_one_of_several=len(tasks) > 1
                )
                yield _with_samples(log, samples, _METRIC)


def _instances_file(path: Path, record: Json) -> Path | None:
    """Only a file beside the record is opened, whatever path the record gives."""
    named = (record.get("detailed_evaluation_results") or {}).get("file_path")
    name = re.split(r"[\\/]", named)[-1] if named else f"{table_stem(path)}_samples.jsonl"
    found = next((file for file in (path.parent / name, path.parent / f"{name}.gz") if file.is_file()), None)
    if named and found is None:
        warn(f"{path}: its samples file, {name}, is not beside it, so its scores are reported only.")
    return found


def _logs_of_record(path: Path, record: Json, instances: Path | None) -> Iterator[Log]:
    tasks = _read_instances(instances) if instances else {}
    caveats = [] if instances is None or _matches_checksum(instances, record) else ["checksum mismatch"]
    if caveats:
        warn(f"{instances} does not match the checksum in {path.name}: it has been changed since.")
    results, source = record["evaluation_results"], record.get("source_metadata") or {}
    for result in results:
        config, details = result.get("metric_config") or {}, result["score_details"]
        task, uncertainty = str(result["evaluation_name"]), details.get("uncertainty") or {}
        metric = str(config.get("metric_name") or config.get("metric_id") or _METRIC)
        value, stderr = number(details.get("score")), uncertainty.get("standard_error") or {}
        headline = Headline(metric, value or 0.0, number(stderr.get("value")), config.get("lower_is_better"))
        log = Log(
            source=path,
            task=task,
            provenance=_provenance(record, result),
            stamp=str(record["evaluation_id"]),
            headlines=[] if value is None else [headline],
            n_evaluated=count(uncertainty.get("num_samples")),
            dataset=redact_name(str((result.get("source_data") or {}).get("dataset_name") or task)),
            caveats=caveats,
            is_one_of_several=len(results) > 1 and bool(tasks),
            details={"publisher": str(source.get("source_name") or "eee")},
        )
        keys = [key for key in tasks if key[3] and key[3] == result.get("evaluation_result_id")]
        keys = keys or [
            key for key in tasks if not key[3] and (key[2] == task or len(results) == len(tasks) == 1)
        ]
        yield _rescaled(_with_samples(log, tasks.pop(keys[0]), metric), config) if keys else log
    for (stamp, _, task, _), samples in tasks.items():
        log = Log(path, task, _provenance(record, {}), stamp, caveats=caveats, is_one_of_several=True)
        yield _with_samples(log, samples, _METRIC)


def _matches_checksum(instances: Path, record: Json) -> bool:
    details = record.get("detailed_evaluation_results") or {}
    if not details.get("checksum"):
        return True
    digest = (
        hashlib.md5(usedforsecurity=False) if details.get("hash_algorithm") == "md5" else hashlib.sha256()
    )
    with open_bytes(instances) as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest() == str(details["checksum"]).lower()


def _with_samples(log: Log, samples: Sequence[Sample], metric: str) -> Log:
    named = [replace(s, scores={metric: s.scores[_METRIC]}) if s.scores else s for s in samples]
    return replace(log, samples=named, trials=max(sample.output.trial for sample in samples) + 1)


def _rescaled(log: Log, config: Json) -> Log:
    """Scores on a declared scale, such as 0 to 100, as scores from 0 to 1."""
    top = number(config.get("max_score"))
    scores = [score for sample in log.samples for score in sample.scores.values()]
    if (
        config.get("min_score") != 0
        or config.get("lower_is_better")
        or not top
        or max(scores, default=0) <= 1
    ):
        return log
    return replace(
        log,
        samples=[replace(s, scores={name: v / top for name, v in s.scores.items()}) for s in log.samples],
        headlines=[replace(h, value=round(h.value / top, 12), stderr=None) for h in log.headlines],
    )


def _read_instances(path: Path) -> dict[tuple[str, str, str, str], list[Sample]]:
    """Samples by evaluation, model, task and result. A sample that comes again is a further trial."""
    table = open_table(path, ["sample_id"])
    tasks: dict[tuple[str, str, str, str], list[Sample]] = defaultdict(list)
    seen: Counter[tuple[object, str]] = Counter()
    for line, row in table.rows():
        with expecting("an Every Eval Ever instance row", table.place(line)):
            task, result = str(row["evaluation_name"]), str(row.get("evaluation_result_id") or "")
            key = str(row["evaluation_id"]), str(row["model_id"]), task, result
            case_id = str(row["sample_id"])
            tasks[key].append(_sample(row, case_id, seen[key, case_id]))
            seen[key, case_id] += 1
    return tasks


def _sample(row: Json, case_id: str, trial: int) -> Sample:
    given, verdict = row["input"], row.get("evaluation") or {}
    question = with_choices(str(given["raw"]), given.get("choices"))
    case = Case(case_id, [{"role": "user", "content": question}], _alone(given.get("reference", "")))
    reply, usage = row.get("output") or {}, row.get("token_usage") or {}
    turns = row.get("messages") or row.get("interactions") or []
    said = [content_text(turn.get("content")) for turn in turns if turn.get("role") == "assistant"]
    score = number(verdict.get("score", verdict.get("is_correct")))
    error, stop = row.get("error"), (row.get("metadata") or {}).get("stop_reason")
    output = Output(
        case_id,
        _text(reply.get("raw")) if reply.get("raw") is not None else said[-1] if said else None,
        trial,
        finish_reason="length" if stop in ("max_tokens", "model_length") else stop and str(stop),
        fault="generation" if error and not score else None,
        error=redact_text(str(error)) if error else None,
        reasoning=_text(reply.get("reasoning_trace")),
        transcript=_text(turns) if said[1:] else None,
        prompt=_text(given.get("formatted")),
        prompt_tokens=count(usage.get("input_tokens")),
        generated_tokens=count(usage.get("output_tokens")),
        latency_ms=number((row.get("performance") or {}).get("latency_ms")),
    )
    return Sample(case, output, {} if score is None else {_METRIC: score})


def _alone(value: Json) -> Json:
    """Later versions of the schema put in a list what earlier ones gave alone."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _text(value: Json) -> str | None:
    value = _alone(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else None


def _provenance(record: Json, result: Json) -> Provenance:
    model, library = record["model_info"], record.get("eval_library") or {}
    arguments = (result.get("generation_config") or {}).get("generation_args") or {}
    decoding = {key.replace("max_tokens", "max_new_tokens"): value for key, value in arguments.items()}
    is_known = library.get("name") not in (None, "unknown")
    return Provenance(
        runner="eee",
        model=redact_name(str(model.get("id") or model["name"])),
        decoding=public_facts(
            {key: value for key, value in decoding.items() if isinstance(value, int | float)}
        ),
        libraries=public_facts({library["name"]: library.get("version")} if is_known else {}),
        details=public_facts(model.get("additional_details") or {}),
    )


IMPORTER = Importer(detect, read)
