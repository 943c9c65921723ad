"""lighteval's output: a results file, and for each task a Parquet file of details with its timestamp."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import ascii_uppercase

from benchlake.console import warn
from benchlake.hashing import Json, compact_json
from benchlake.ingest.files.json_stream import read_json
from benchlake.ingest.importer import Found, Importer, ImportOptions
from benchlake.ingest.logs.log import (
    Headline,
    Log,
    Sample,
    count,
    expecting,
    likelihoods_text,
    number,
    with_choices,
)
from benchlake.ingest.logs.runs import found_in
from benchlake.ingest.redaction import public_facts, redact_name
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case
from benchlake.text import read_start
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance

_STAMP = r"(?P<stamp>\d{4}-\d\d-\d\dT[\d.-]+)"
_DETAILS = re.compile(rf"details_(?P<task>.+)_{_STAMP}\.parquet")
_RESULTS = re.compile(rf"results_{_STAMP}\.json")


def detect(path: Path) -> bool:
    return bool(_DETAILS.fullmatch(path.name)) or (
        path.suffix == ".json" and '"lighteval_sha"' in read_start(path)
    )


def read(context: Context, paths: Sequence[Path], options: ImportOptions) -> Iterator[Found]:
    return found_in(context, _logs(paths), options)


def _logs(paths: Sequence[Path]) -> Iterator[Log]:
    covered = set()
    for path in sorted(paths, key=lambda path: path.suffix == ".parquet"):
        if path.suffix != ".parquet":
            results, files = read_json(path), _details_of(path)
            with expecting("a lighteval results file", path):
                tasks = [task for task in results["results"] if task != "all" and "_average" not in task]
            covered |= {file.resolve() for file in files.values()}
            yield from (_log(path, results, task, files.get(_plain(task)), len(tasks) > 1) for task in tasks)
        elif path.resolve() not in covered:
            named = _DETAILS.fullmatch(path.name)
            results_path = _results_of(path, named["stamp"]) if named else None
            if results_path is None:
                warn(f"{path}: no results file has its timestamp, so name its model with --model.")
            results = read_json(results_path) if results_path else {}
            yield _log(path, results, named["task"] if named else path.stem, path, False)


def _details_of(results: Path) -> dict[str, Path]:
    """They lie beside `results/MODEL/results_STAMP.json` or in `details/MODEL/STAMP/`."""
    if not (named := _RESULTS.fullmatch(results.name)):
        return {}
    folders = [
        results.parent,
        *(folder / named["stamp"] for folder in _mirrored(results.parent, "results", "details")),
    ]
    matches = (
        (file, _DETAILS.fullmatch(file.name)) for folder in folders for file in folder.glob("details_*")
    )
    return {
        _plain(match["task"]): file for file, match in matches if match and match["stamp"] == named["stamp"]
    }


def _results_of(details: Path, stamp: str) -> Path | None:
    folders = [details.parent, *_mirrored(details.resolve().parent.parent, "details", "results")]
    return next((file for folder in folders if (file := folder / f"results_{stamp}.json").is_file()), None)


def _mirrored(folder: Path, old: str, new: str) -> list[Path]:
    parts = folder.resolve().parts
    return [Path(*parts[:place], new, *parts[place + 1 :]) for place, part in enumerate(parts) if part == old]


def _plain(task: str) -> str:
    """Windows takes neither `|` nor `:` in a file's name, so copies of these files have other marks."""
    return re.sub(r"[\W_]+", "_", task)


def _log(source: Path, results: Json, task: str, details: Path | None, is_one_of_several: bool) -> Log:
    samples = list(_samples(details)) if details else []
    with expecting("a lighteval results file", source):
        scores, config = _of_task(results, "results", task), _of_task(results, "config_tasks", task)
        general = results.get("config_general") or {}
        settings = general.get("model_config") or {}
        provenance = Provenance(
            "lighteval",
            model=redact_name(general["model_name"]) if general.get("model_name") else None,
            decoding=public_facts(settings.get("generation_parameters") or {}),
            details=public_facts({"num_fewshot": config.get("num_fewshots")}),
        )
        return Log(
            source,
            re.sub(r"[^\w.+-]+", "-", config.get("name") or re.sub(r"[|_]\d+$", "", task)),
            provenance,
            stamp=(re.findall(_STAMP, source.name) or [""])[0],
            samples=samples,
            headlines=list(_headlines(scores, config.get("metrics") or [])),
            n_dataset=count(config.get("original_num_docs")),
            dataset=redact_name(config["hf_repo"]) if config.get("hf_repo") else None,
            caveats=["a limited number of cases"] if general.get("max_samples") else [],
            is_one_of_several=is_one_of_several,
        )


def _of_task(results: Json, part: str, task: str) -> Json:
    return next((value for name, value in results.get(part, {}).items() if _plain(name) == _plain(task)), {})


def _headlines(scores: Json, metrics: Sequence[Json]) -> Iterator[Headline]:
    def setting(key: str, name: str) -> Json:
        """A group of metrics gives each setting as a table by name."""
        own = (metric.get(key) for metric in metrics if metric["metric_name"] == name)
        grouped = (metric[key].get(name) for metric in metrics if isinstance(metric.get(key), dict))
        return next((value for value in (*own, *grouped) if value is not None), None)

    for name, score in scores.items():
        if not name.endswith("_stderr") and (value := number(score)) is not None:
            is_mean = "mean" in str(setting("corpus_level_fn", name) or "mean")
            stderr, is_lower = (
                number(scores.get(f"{name}_stderr")),
                setting("higher_is_better", name) is False,
            )
            yield Headline(name, value, stderr, is_lower or None, is_mean)


def _samples(path: Path) -> Iterator[Sample]:
    from benchlake.ingest.files.parquet import read_parquet

    for place, row in read_parquet(path, warns_of_nulls=False):
        with expecting("a row of the details of lighteval 0.13", f"{path}, row {place}"):
            doc, response = row["doc"], row["model_response"]
            texts = response.get("text") or []
            case = _case(doc, str(doc.get("id") or place - 1), is_choice=not texts)
            given = response.get("input")
            if texts:
                text = texts[0] if len(texts) == 1 else json.dumps(texts, ensure_ascii=False)
            else:
                text = likelihoods_text(response["logprobs"])
            prompt = given if given is None or isinstance(given, str) else compact_json(given)
            scores = {
                name: score for name, value in row["metric"].items() if (score := number(value)) is not None
            }
            yield Sample(case, Output(case.id, text, prompt=prompt), scores)


def _case(doc: Json, case_id: str, *, is_choice: bool) -> Case:
    """For a task that generates, `choices` holds the golds and is not shown to the model."""
    choices, index = doc.get("choices") or [], doc.get("gold_index")
    places = [
        place for place in (index if isinstance(index, list) else [index]) if place in range(len(choices))
    ]
    is_listed = is_choice and 1 < len(choices) <= len(ascii_uppercase)
    golds = [ascii_uppercase[place] if is_listed else choices[place] for place in places]
    text = with_choices(doc["query"], [str(choice).strip() for choice in choices] if is_listed else None)
    return Case(case_id, [{"role": "user", "content": text}], golds[0] if len(golds) == 1 else golds)


IMPORTER = Importer(detect, read)
