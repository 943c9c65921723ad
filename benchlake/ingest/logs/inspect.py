"""Inspect logs, `.eval` and `.json`. Samples are read one at a time, and their events are dropped."""

import math
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.console import warn
from benchlake.hashing import Json, sha256_text
from benchlake.ingest.files.json_stream import stream_object
from benchlake.ingest.files.tables import table_suffix
from benchlake.ingest.importer import Found, Importer, ImportOptions
from benchlake.ingest.logs.inspect_samples import read_sample
from benchlake.ingest.logs.log import Headline, Log, Sample, count, expecting, number
from benchlake.ingest.logs.runs import found_in
from benchlake.ingest.redaction import public_facts, redact_name
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case
from benchlake.text import open_bytes, read_start
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance

_MEANS = ("accuracy", "mean")
_SPREADS = ("stderr", "bootstrap_stderr", "bootstrap_std", "std", "var")
_NOT_DECODING = ("system_message", "max_connections", "max_retries", "timeout", "attempt_timeout")
_MOST_EPOCHS = 10_000


def detect(path: Path) -> bool:
    if table_suffix(path) != ".json":
        return table_suffix(path) == ".eval"
    start = read_start(path)
    return bool(re.match(r"\s*\{", start) and re.search(r'"eval"\s*:\s*\{', start) and '"task"' in start)


def read(context: Context, paths: Sequence[Path], options: ImportOptions) -> Iterator[Found]:
    return found_in(context, map(read_log, paths), options)


def read_log(path: Path) -> Log:
    header: dict[str, Json] = {}
    samples: dict[tuple[str, int], Sample] = {}
    with expecting("an Inspect log", path):
        for key, value in _members(path):
            if key == "samples" and value is not None:
                sample = read_sample(value, _cluster(header))
                samples[sample.case.id, sample.output.trial] = sample
            elif key != "reductions":
                header[key] = value
        return _log(path, header, list(samples.values()))


def _members(path: Path) -> Iterator[tuple[str, Json]]:
    with open_bytes(path) as file:
        is_zip = file.read(2) == b"PK"
    if is_zip or table_suffix(path) == ".eval":
        from benchlake.ingest.logs.eval_archive import read_archive

        return read_archive(path)
    return stream_object(path, "samples", "reductions")


def _log(path: Path, header: Json, samples: list[Sample]) -> Log:
    spec, results = header["eval"], header.get("results") or {}
    dataset, status = spec.get("dataset") or {}, str(header.get("status", "started"))
    epochs = count((spec.get("config") or {}).get("epochs")) or 1
    trials = max([epochs, *(sample.output.trial + 1 for sample in samples)])
    if trials > _MOST_EPOCHS:
        raise ValueError("epoch")
    logged = {sample.case.id for sample in samples}
    declared = [str(sample_id) for sample_id in dataset.get("sample_ids") or ()]
    n = max((count(results.get("total_samples")) or 0) // trials, len(declared), len(logged))
    is_whole = len(samples) == n * trials and (bool(declared or results) or status == "success")
    is_cut_short = status != "success" and (not is_whole or any(s.output.fault for s in samples))
    if status != "success":
        outcome = (
            "so the run is stored as unfinished, with no rate" if is_cut_short else "though none is missing"
        )
        warn(f"{path}: the log's status is {status}. It holds {len(samples):,} samples, {outcome}.")
    # The R package vitals declares positions where its samples have names.
    is_declared = bool(logged) and logged.issubset(declared)
    absent = [sample_id for sample_id in declared if is_declared and sample_id not in logged]
    return Log(
        source=path,
        task=str(spec["task"]),
        provenance=_provenance(header),
        stamp=f"{spec.get('run_id')} {spec.get('task_id')}",
        samples=[*samples, *map(_never_logged, absent)],
        headlines=list(_headlines(results, trials)),
        n_evaluated=n or None,
        n_dataset=count(dataset.get("samples")),
        dataset=redact_name(dataset["name"]) if dataset.get("name") else None,
        trials=trials,
        caveats=[] if status == "success" else [f"log status: {status}"],
        is_complete=not is_cut_short,
    )


def _never_logged(case_id: str) -> Sample:
    """A declared sample that the log lacks stays in the denominator, though its text is unknown."""
    case = Case(case_id, [{"role": "user", "content": f"[sample {case_id} is not in the log]"}], "")
    return Sample(case, Output(case_id, None, fault="missing"), {})


def _cluster(header: Json) -> str | None:
    for score in (header.get("results") or {}).get("scores") or ():
        for metric in (score.get("metrics") or {}).values():
            if isinstance(cluster := (metric.get("params") or {}).get("cluster"), str):
                return cluster
    return None


def _headlines(results: Json, trials: int) -> Iterator[Headline]:
    for score in results.get("scores") or ():
        scorer = score.get("scorer") or score["name"]
        name = scorer if score["name"] == scorer else f"{scorer}.{score['name']}"
        values = {key: number(metric.get("value")) for key, metric in (score.get("metrics") or {}).items()}
        reducer = score.get("reducer") if trials > 1 and score.get("reducer") != "mean" else None
        mean_key = next((key for key in _MEANS if key in values), None)
        for key, value in values.items():
            if value is None or key in _SPREADS:
                continue
            headline = Headline(name, value, values.get("stderr"), reducer=reducer)
            reduce = _reducer(reducer) if reducer else statistics.fmean
            if key == mean_key and reduce:
                yield replace(headline, reduce_trials=reduce)
            else:
                yield replace(headline, metric=f"{name}/{key}", stderr=None, is_mean=False)


def _reducer(name: str) -> Callable[[Sequence[float]], float] | None:
    if match := re.fullmatch(r"(at_least|pass_at)_(\d+)", name):
        k = int(match[2])
        if match[1] == "at_least":
            return lambda scores: float(scores.count(1) >= k)
        # The unbiased estimator of Chen et al. (2021), "Evaluating Large Language Models Trained on Code".
        return lambda s: 1 - math.comb(len(s) - s.count(1), k) / max(math.comb(len(s), k), 1)
    simple: dict[str, Callable[[Sequence[float]], float]] = {
        "max": max,
        "median": statistics.median,
        "mode": statistics.mode,
    }
    return simple.get(name)


def _provenance(header: Json) -> Provenance:
    spec, plan = header["eval"], header.get("plan") or {}
    config = (spec.get("model_generate_config") or {}) | (plan.get("config") or {})
    steps = plan.get("steps") or ()
    systems = [
        (step.get("params") or {}).get("template") for step in steps if step["solver"] == "system_message"
    ]
    system = "\n".join(filter(None, [config.get("system_message"), *systems]))
    decoding = {key.replace("max_tokens", "max_new_tokens"): value for key, value in config.items()}
    details = {
        "task_version": spec.get("task_version"),
        "task_args": spec.get("task_args"),
        "model_args": spec.get("model_args"),
        "solvers": [step["solver"] for step in steps] or None,
    }
    return Provenance(
        runner="inspect",
        model=redact_name(re.sub(r"^[\w-]+/(?=/)", "", str(spec["model"]))),
        system_prompt_sha256=sha256_text(system) if system else None,
        decoding=public_facts({key: value for key, value in decoding.items() if key not in _NOT_DECODING}),
        libraries=public_facts(spec.get("packages") or {}),
        details=public_facts(details),
    )


IMPORTER = Importer(detect, read)
