"""Outputs and verdicts as rows of the lake's tables."""

import dataclasses
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from benchlake.errors import BenchlakeError
from benchlake.scoring.verdict import Options, Output, Scorer
from benchlake.suites.case import Case
from benchlake.suites.sealing import Seal
from benchlake.warehouse.store.tables import tag_rows, tags_of

_TEXT_COLUMNS = ("output", "error", "tool_calls", "reasoning", "transcript", "prompt", "detail")
_PLAIN_FIELDS = [
    field.name
    for field in dataclasses.fields(Output)
    if field.name not in ("case_id", "text", "prompt_token_ids", "tags")
]


def output_row(output: Output) -> dict[str, Any]:
    row = {name: getattr(output, name) for name in _PLAIN_FIELDS}
    row["case_id"], row["output"], row["tags"] = output.case_id, output.text, tag_rows(output.tags)
    row["prompt_token_ids"] = None if output.prompt_token_ids is None else list(output.prompt_token_ids)
    return _storable(row)


def output_of(row: Mapping[str, Any], real_id: Callable[[str], str] = str) -> Output:
    token_ids = row["prompt_token_ids"]
    return Output(
        case_id=real_id(row["case_id"]),
        text=row["output"],
        prompt_token_ids=None if token_ids is None else array("i", token_ids),
        tags=tags_of(row["tags"]),
        **{name: row[name] for name in _PLAIN_FIELDS},
    )


def as_stored(output: Output) -> Output:
    """The output as it will be read back, which is what must be scored."""
    texts = (output.text, output.tool_calls, output.reasoning)
    is_plain = all(text is None or text.isascii() for text in texts)
    return output if is_plain else output_of(output_row(output))


def output_rows(run_id: str, seal: Seal, outputs: Iterable[Output]) -> Iterator[dict[str, Any]]:
    for output in outputs:
        row = output_row(output)
        row["run_id"], row["case_id"] = run_id, seal.case_id(output.case_id)
        if output.text is not None or output.tool_calls is not None:
            row["output_digest"] = seal.digest(output.case_id, output.text or "", output.tool_calls or "")
        yield row


def verdict_rows(
    run_id: str, seal: Seal, pairs: Iterable[tuple[Case, Output]], scorer: Scorer, options: Options
) -> Iterator[dict[str, Any]]:
    for case, output in pairs:
        try:
            verdict = scorer.judge(case, output, options)
        except BenchlakeError:
            if not seal.is_sealed:
                raise
            raise BenchlakeError(
                f"The scorer {scorer.name!r} failed on the sealed case {seal.case_id(case.id)}. Its message "
                "could quote the case, so it is withheld: try the scorer on an open split."
            ) from None
        if not 0 <= verdict.score <= 1:
            raise BenchlakeError(
                f"The scorer {scorer.name!r} gave {verdict.score!r}; a score is from 0 to 1."
            )
        score = 0.0 if output.fault == "missing" else float(verdict.score)
        row = {
            "run_id": run_id,
            "case_id": seal.case_id(case.id),
            "trial": output.trial,
            "family": seal.family(case.family),
            "scenario": case.scenario,
            "score": score,
            "correct": score == 1,
            "failure": None if score == 1 else output.fault or verdict.failure or "wrong",
            "fault": output.fault,
            "is_truncated": output.is_truncated,
            "is_parsed": verdict.is_parsed,
            "is_valid": verdict.is_valid,
            "is_false_action": verdict.is_false_action,
            "is_imported": verdict.is_imported,
            "fields": [field._asdict() for field in verdict.fields] or None,
            "detail": verdict.detail,
        }
        if verdict.arguments:
            row.update(verdict.arguments._asdict())
        yield _storable(row)


def _storable(row: dict[str, Any]) -> dict[str, Any]:
    """Parquet text is UTF-8, which has no lone surrogates; they are kept as `\\udXXX` escapes."""
    for column in _TEXT_COLUMNS:
        text = row.get(column)
        if text is not None and not text.isascii():
            row[column] = text.encode("utf-8", "backslashreplace").decode()
    return row
