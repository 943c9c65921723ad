"""The rows of an lm-eval samples file, with a document's rows for each filter joined into one sample."""

import json
from collections.abc import Iterable

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.logs.log import SLICING_FIELDS, Sample, expecting, likelihoods_text, number
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case

_NOT_METRICS = ("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter")


def metric_name(metric: str, filter_name: str) -> str:
    return metric if filter_name == "none" else f"{metric},{filter_name}"


def read_samples(rows: Iterable[tuple[str, Json]], filters: list[str]) -> list[Sample]:
    """`rows` holds each row with its place. Old versions name no filter, but write them in order."""
    samples: dict[str, Sample] = {}
    seen: dict[str, list[str]] = {}
    for place, row in rows:
        with expecting("a row of an lm-eval samples file", place):
            case = _case(row)
            earlier = seen.setdefault(case.id, [])
            filter_name = row.get("filter") or (filters[len(earlier) :] or ["none"])[0]
            if case.id not in samples:
                samples[case.id] = Sample(case, _output(case.id, row), {})
            if filter_name in earlier or samples[case.id].case != case:
                raise BenchlakeError(
                    f"{place}: document {case.id} appears twice. Give each run its own file."
                )
            earlier.append(filter_name)
            for metric in row.get("metrics") or (key for key in row if key not in _NOT_METRICS):
                if (score := number(row.get(metric))) is not None:
                    samples[case.id].scores[metric_name(metric, filter_name)] = score
    return list(samples.values())


def _case(row: Json) -> Case:
    """The case is the document, in the very text that `doc_hash` is the hash of.

    The prompt will not do: it changes with the chat template and the few-shot examples.
    """
    doc = row.get("doc")
    text = json.dumps(doc, indent=2, ensure_ascii=False) if doc else f"[document {row['doc_hash']}]"
    fields = doc if isinstance(doc, dict) else {}
    tags = {name: str(fields[name]) for name in SLICING_FIELDS if isinstance(fields.get(name), str | int)}
    target = row.get("target", "")
    return Case(
        str(row["doc_id"]),
        [{"role": "user", "content": text}],
        target if isinstance(target, str) else json.dumps(target, ensure_ascii=False),
        tags={name: value for name, value in tags.items() if 0 < len(value) <= 80},
    )


def _output(case_id: str, row: Json) -> Output:
    replies = [request[0] if isinstance(request, list) and request else request for request in row["resps"]]
    if replies and all(isinstance(reply, list) for reply in replies):
        text = likelihoods_text([float(reply[0]) for reply in replies])
    elif len(replies) == 1 and isinstance(replies[0], str):
        text = replies[0]
    else:
        text = json.dumps(row["resps"], ensure_ascii=False)
    return Output(case_id, text, prompt=_prompt(row.get("arguments")))


def _prompt(arguments: Json) -> str | None:
    for _ in range(3):
        if isinstance(arguments, dict | list) and arguments:
            arguments = next(iter(arguments.values() if isinstance(arguments, dict) else arguments))
    return arguments if isinstance(arguments, str) else None
