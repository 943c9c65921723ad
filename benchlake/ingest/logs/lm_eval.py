"""lm-evaluation-harness output: a results file, and the samples files that share its timestamp."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchlake.console import note, warn
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.files.json_stream import read_json, read_json_lines, stream_array
from benchlake.ingest.files.tables import table_stem, table_suffix
from benchlake.ingest.importer import Found, Importer, ImportOptions
from benchlake.ingest.logs.lm_eval_samples import metric_name, read_samples
from benchlake.ingest.logs.log import Headline, Log, Sample, count, expecting, number
from benchlake.ingest.logs.runs import found_in
from benchlake.ingest.redaction import public_facts, redact_name
from benchlake.text import read_start
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(\.\d+)?")
_SETTINGS = ("batch_size", "random_seed", "numpy_seed", "torch_seed", "fewshot_seed")


def detect(path: Path) -> bool:
    return _is_results(path) or _is_samples(path)


def _is_results(path: Path) -> bool:
    if table_suffix(path) != ".json":
        return False
    start = read_start(path)
    marks = r'"(alias|n-shot|group_subtasks|lm_eval_version|\w+,none)"\s*:'
    return bool(
        re.match(r"\s*\{", start) and re.search(r'"results"\s*:\s*\{', start) and re.search(marks, start)
    )


def _is_samples(path: Path) -> bool:
    if table_suffix(path) not in (".jsonl", ".json") or _is_results(path):
        return False
    start = read_start(path)
    return '"doc_id"' in start and (
        '"resps"' in start or (path.name.startswith("samples_") and '"doc"' in start)
    )


def read(context: Context, paths: Sequence[Path], options: ImportOptions) -> Iterator[Found]:
    return found_in(context, _logs(paths), options)


def _logs(paths: Sequence[Path]) -> Iterator[Log]:
    named_results = [path for path in paths if not _is_samples(path)]
    covered = set()
    for path in named_results:
        files = {_task_of(file): file for file in _same_run(path) if _is_samples(file)}
        covered |= {file.resolve() for file in files.values()}
        yield from _logs_of_results(path, files)
    for path in paths:
        if path in named_results or path.resolve() in covered:
            continue
        if results := next(filter(_is_results, _same_run(path)), None):
            yield from _logs_of_results(results, {_task_of(path): path}, only=_task_of(path))
        else:
            warn(f"{path}: no results file has its timestamp, so the model is unknown. Name it with --model.")
            yield Log(
                path, _task_of(path), Provenance("lm-eval"), _stamp(path), read_samples(_rows(path), [])
            )


def _stamp(path: Path) -> str:
    match = _TIMESTAMP.search(path.name)
    return match[0] if match else ""


def _same_run(path: Path) -> list[Path]:
    stamp = _stamp(path)
    return sorted(
        file for file in path.parent.iterdir() if stamp and _stamp(file) == stamp and file.is_file()
    )


def _task_of(samples: Path) -> str:
    return _TIMESTAMP.sub("", table_stem(samples)).removeprefix("samples_").strip("_") or "samples"


def _rows(path: Path) -> Iterator[tuple[str, Json]]:
    rows = stream_array(path) if read_start(path).lstrip().startswith("[") else read_json_lines(path)
    return ((f"{path}, line {line}", row) for line, row in rows)


def _logs_of_results(path: Path, files: dict[str, Path], only: str | None = None) -> Iterator[Log]:
    results = read_json(path)
    with expecting("an lm-eval results file", path):
        tasks = [task for task in results["results"] if only in (None, task)]
        groups = {name: members for name, members in (results.get("group_subtasks") or {}).items() if members}
        if strays := sorted(files.keys() - results["results"].keys()):
            raise BenchlakeError(
                f"{files[strays[0]]} has the timestamp of {path.name}, which lacks its task."
            )
        if not files and not results.get("samples"):
            note(f"{path}: no samples file has its timestamp. lm-eval writes them with --log_samples.")
        members: dict[str, Log] = {}
        for task in sorted(tasks, key=lambda task: task in groups):
            log = replace(_task_log(path, results, task, files.get(task)), is_one_of_several=len(tasks) > 1)
            if task in groups and not any(task in others for others in groups.values()):
                log = _pooled(log, [members.get(leaf) for leaf in _leaves(task, groups)])
            elif groups:
                members[task] = log
            yield log


def _task_log(path: Path, results: Json, task: str, file: Path | None) -> Log:
    config = (results.get("configs") or {}).get(task) or {}
    sizes = (results.get("n-samples") or {}).get(task) or {}
    embedded = ((f"{path}, task {task}", row) for row in (results.get("samples") or {}).get(task) or ())
    filters = [entry["name"] for entry in config.get("filter_list") or ()]
    dataset = config.get("dataset_path")
    return Log(
        source=path,
        task=task,
        provenance=_provenance(results, task, config),
        stamp=str(results.get("date") or _stamp(path)),
        samples=read_samples(_rows(file) if file else embedded, filters),
        headlines=list(_headlines(results, task, config)),
        n_evaluated=count(sizes.get("effective")),
        n_dataset=count(sizes.get("original")),
        dataset=redact_name(dataset) if dataset and dataset not in ("json", "csv") else None,
    )


def _headlines(results: Json, task: str, config: Json) -> Iterator[Headline]:
    stated = results["results"][task]
    directions = (results.get("higher_is_better") or {}).get(task) or {}
    aggregations = {
        str(entry["metric"]): entry.get("aggregation") for entry in config.get("metric_list") or ()
    }
    for key, raw in stated.items():
        metric, comma, filter_name = key.partition(",")
        if comma and not metric.endswith("_stderr") and (value := number(raw)) is not None:
            yield Headline(
                metric_name(metric, filter_name),
                value,
                stderr=number(stated.get(f"{metric}_stderr,{filter_name}")),
                lower_is_better=None if directions.get(metric) is None else not directions[metric],
                is_mean=aggregations.get(metric) in (None, "mean", "nanmean"),
            )


def _leaves(task: str, groups: dict[str, list[str]]) -> list[str]:
    below = {name: members for name, members in groups.items() if name != task}
    return [leaf for member in groups[task] for leaf in _leaves(member, below)] if task in groups else [task]


def _pooled(group: Log, tasks: Sequence[Log | None]) -> Log:
    """A group such as MMLU as one log, with each task a scenario, for the metrics that all tasks have."""
    logs = [log for log in tasks if log and log.samples]
    if len(logs) < len(tasks):
        return group
    metrics = {headline.metric for headline in group.headlines if _is_pooled_mean(headline, logs)}
    metrics = {metric for metric in metrics if all(metric in log.samples[0].scores for log in logs)}
    samples = [
        Sample(
            replace(sample.case, id=f"{log.task}/{sample.case.id}", scenario=log.task),
            sample.output,
            {metric: score for metric, score in sample.scores.items() if metric in metrics},
        )
        for log in (logs if metrics else ())
        for sample in log.samples
    ]
    return replace(
        group,
        samples=samples,
        n_evaluated=sum(log.n_evaluated or len(log.samples) for log in logs),
        n_dataset=sum(log.n_dataset or len(log.samples) for log in logs),
    )


def _is_pooled_mean(headline: Headline, logs: Sequence[Log]) -> bool:
    """False where the group weighs tasks of unequal size alike, which no rate over cases does."""
    parts = [h.value for log in logs for h in log.headlines if h.metric == headline.metric]
    is_unweighted = bool(parts) and abs(fmean(parts) - headline.value) < 1e-9
    pooled = fmean(sample.scores.get(headline.metric, 0.0) for log in logs for sample in log.samples)
    return not is_unweighted or abs(pooled - headline.value) < 1e-9


def _provenance(results: Json, task: str, task_config: Json) -> Provenance:
    config = results.get("config") or {}
    arguments = config.get("model_args") or {}
    if isinstance(arguments, str):
        arguments = dict(pair.strip().partition("=")[::2] for pair in arguments.split(",") if "=" in pair)
    adapter = arguments.get("peft")
    model = arguments.get("pretrained") or results.get("model_name") or arguments.get("model")
    renamed = {"max_gen_toks": "max_new_tokens", "until": "stop"}
    decoding = {renamed.get(key, key): v for key, v in (task_config.get("generation_kwargs") or {}).items()}
    details = {
        "task_version": (results.get("versions") or {}).get(task),
        "few_shot": (results.get("n-shot") or {}).get(task),
        "model_args": {key: value for key, value in arguments.items() if key not in ("pretrained", "model")},
        **{key: config.get(key) for key in _SETTINGS},
    }
    parameters = number(config.get("model_num_parameters"))
    return Provenance(
        runner="lm-eval",
        model=redact_name(str(model)) if model else None,
        revision=str(config.get("model_sha") or "") or None,
        parameters=int(parameters) if parameters and 0 < parameters < 1e15 else None,
        adapter=redact_name(str(adapter)) if adapter else None,
        chat_template_sha256=results.get("chat_template_sha"),
        system_prompt_sha256=results.get("system_instruction_sha"),
        engine=redact_name(str(config["model"])) if config.get("model") else None,
        device=str(arguments.get("device") or config.get("device") or "") or None,
        dtype=str(config.get("model_dtype") or "").removeprefix("torch.") or None,
        decoding=public_facts(decoding),
        libraries=public_facts(
            {name: results.get(f"{name}_version") for name in ("lm_eval", "transformers")}
        ),
        details=public_facts(details),
    )


IMPORTER = Importer(detect, read)
