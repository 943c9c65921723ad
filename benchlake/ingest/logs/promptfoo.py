"""promptfoo's JSON and JSON Lines output: a run for each provider and prompt, with its passes as verdicts."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, canonical_json, compact_json, sha256_text
from benchlake.ingest.files.json_stream import stream_values
from benchlake.ingest.files.tables import table_stem, table_suffix
from benchlake.ingest.importer import Found, Importer, ImportOptions
from benchlake.ingest.logs.log import SLICING_FIELDS, Headline, Log, Sample, count, expecting, number
from benchlake.ingest.logs.runs import found_in
from benchlake.ingest.redaction import redact_name, redact_text
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case
from benchlake.text import read_start
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance

_METRIC = "pass"
_PROVIDER_FAILED = 2
"""The `failureReason` of a request that gave no output. A failed assertion has an `error` too."""
_MARKS = re.compile(r'"(evalId|promptIdx|testPassCount)"\s*:')


def detect(path: Path) -> bool:
    suffix = table_suffix(path)
    return (suffix in (".json", ".jsonl") and bool(_MARKS.search(read_start(path)))) or (
        suffix == ".csv"
        and _is_csv_export(path)
        and not any(path.with_suffix(s).exists() for s in (".json", ".jsonl"))
    )


def read(context: Context, paths: Sequence[Path], options: ImportOptions) -> Iterator[Found]:
    return found_in(context, (log for path in paths for log in _logs(path)), options)


def _is_csv_export(path: Path) -> bool:
    return "Named Scores,Grader Reason" in read_start(path)


def _logs(path: Path) -> list[Log]:
    if _is_csv_export(path):
        raise BenchlakeError(
            f"{path} is promptfoo's CSV, which leaves out the assertions. Write it with `-o results.json`."
        )
    rows = [
        row for _, value in stream_values(path) for row in (value if isinstance(value, list) else [value])
    ]
    with expecting("promptfoo's output", path):
        whole = rows[0] if isinstance(rows[0].get("results"), dict) else {}
        columns: dict[int, list[Json]] = defaultdict(list)
        for row in sorted(
            whole["results"]["results"] if whole else rows, key=lambda row: float(row["testIdx"])
        ):
            columns[int(row["promptIdx"])].append(row)
        description = (whole.get("config") or {}).get("description") or table_stem(path)
        task = _as_name(str(description))
        prompts = whole["results"].get("prompts") or [] if whole else []
        logs = [
            _log(
                path, task, place, columns[place], prompts[place].get("metrics") if prompts[place:] else None
            )
            for place in sorted(columns)
        ]
    counts, seen = Counter(log.variant for log in logs), Counter[str]()
    for place, log in enumerate(logs):
        seen[log.variant] += 1
        if counts[log.variant] > 1:
            logs[place] = replace(log, variant=f"{log.variant}.prompt-{seen[log.variant]}")
    # A test that one provider never reached still belongs to the suite that they share.
    cases = {sample.case.id: sample.case for log in logs for sample in log.samples}
    return [_with_missing(log, cases) for log in logs] if logs[1:] else [replace(logs[0], variant="")]


def _log(path: Path, task: str, place: int, rows: Sequence[Json], stated: Json) -> Log:
    provider, template = rows[0]["provider"], str(rows[0]["prompt"].get("label"))
    model = redact_name(provider.get("label") or provider["id"])
    cases = list(map(_case, rows))
    # `--repeat` runs every test equally often. Otherwise, a test that stands twice is two cases.
    is_repeated = len(set(Counter(case.id for case in cases).values())) == 1
    samples, seen = [], Counter[str]()
    for case, row in zip(cases, rows, strict=True):
        repeat = seen[case.id]
        seen[case.id] += 1
        own = case if is_repeated or not repeat else replace(case, id=f"{case.id}-{repeat + 1}")
        output = _output(own.id, row, repeat if is_repeated else 0)
        samples.append(Sample(own, output, {_METRIC: float(row["success"])}))
    totals = [stated.get(f"test{kind}Count") or 0 for kind in ("Pass", "Fail", "Error")] if stated else []
    return Log(
        path,
        task,
        Provenance("promptfoo", model=model, details={"prompt_sha256": sha256_text(template)}),
        stamp=f"{place} {rows[0].get('id')}",
        samples=samples,
        headlines=[Headline(_METRIC, totals[0] / sum(totals))] if sum(totals) else [],
        trials=max(seen.values()) if is_repeated else 1,
        variant=_as_name(model.rpartition("/")[2]),
    )


def _case(row: Json) -> Case:
    """The case is the test's variables and assertions. The prompt differs between the runs."""
    test = row["testCase"]
    variables = test.get("vars") or row.get("vars") or {}
    text = next(iter(variables.values())) if len(variables) == 1 else variables or row["prompt"]["raw"]
    text = text if isinstance(text, str) else json.dumps(text, indent=2, ensure_ascii=False, sort_keys=True)
    checks = [
        {key: check[key] for key in ("type", "value") if key in check} for check in test.get("assert") or ()
    ]
    is_plain = len(checks) == 1 and checks[0]["type"] in ("equals", "contains", "icontains")
    target = checks[0]["value"] if is_plain else checks
    metadata = test.get("metadata") or {}
    tags = {
        name: str(metadata[name])[:80] for name in SLICING_FIELDS if isinstance(metadata.get(name), str | int)
    }
    case_id = sha256_text(canonical_json([text, target]))[:12]
    return Case(case_id, [{"role": "user", "content": text}], target, tags=tags)


def _output(case_id: str, row: Json, trial: int) -> Output:
    response = row.get("response") or {}
    usage, reply = response.get("tokenUsage") or {}, response.get("output")
    error = response.get("error") or (
        row.get("error") if row.get("failureReason") == _PROVIDER_FAILED else None
    )
    return Output(
        case_id,
        reply if reply is None or isinstance(reply, str) else compact_json(reply),
        trial,
        finish_reason=response.get("finishReason"),
        fault="generation" if error else None,
        error=redact_text(str(error)) if error else None,
        prompt=str(row["prompt"]["raw"]),
        prompt_tokens=count(usage.get("prompt")),
        generated_tokens=count(usage.get("completion")),
        latency_ms=None if response.get("cached") else number(row.get("latencyMs")),
    )


def _with_missing(log: Log, cases: dict[str, Case]) -> Log:
    absent = cases.keys() - {sample.case.id for sample in log.samples}
    missing = [Sample(cases[key], Output(key, None, fault="missing"), {}) for key in sorted(absent)]
    return replace(log, samples=[*log.samples, *missing])


def _as_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", text).strip("-.")[:60] or "promptfoo"


IMPORTER = Importer(detect, read)
