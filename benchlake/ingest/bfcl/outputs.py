"""The rows of a result file as outputs, with the verdicts of a score file beside them."""

import json
import math
import re
from collections.abc import Set
from dataclasses import replace

from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.bfcl.episodes import transcript
from benchlake.ingest.bfcl.files import BfclFile, read_rows
from benchlake.ingest.files.json_stream import read_json_lines
from benchlake.scoring.verdict import Output

_TOKEN_LIMIT = 4096
"""The makers stop local models here and store no finish reason, so this count is the only sign of a cut."""
_FAILED = "Error during inference:"
_NETWORK = re.compile(r"connection|timed? ?out|rate.?limit|error code: (?:429|5\d\d)", re.IGNORECASE)


def read_outputs(result: BfclFile, score: BfclFile | None) -> list[Output]:
    is_multi_turn = "multi_turn" in result.category
    rows = {row["id"]: row for _, row in read_rows(result.path, "result")}
    failures = _failures(score, rows.keys()) if score else None
    return [
        replace(
            _output(row, is_multi_turn),
            reported_score=None if failures is None else float(key not in failures),
            transcript=transcript(row, (failures or {}).get(key)) if is_multi_turn else None,
        )
        for key, row in rows.items()
    ]


def _output(row: dict[str, Json], is_multi_turn: bool) -> Output:
    result, reasoning = row["result"], row.get("reasoning_content")
    is_text = isinstance(result, str)
    error = result if is_text and result.startswith(_FAILED) else None
    generated, latency = _total(row.get("output_token_count")), _total(row.get("latency"))
    prompt_tokens = _total(row.get("input_token_count"))
    return Output(
        case_id=row["id"],
        text=result if is_text else json.dumps(result) if is_multi_turn else "",
        tool_calls=None if is_text or is_multi_turn else json.dumps(result),
        finish_reason="length" if generated == _TOKEN_LIMIT and not is_multi_turn else None,
        fault=("infrastructure" if _NETWORK.search(error) else "generation") if error else None,
        error=error,
        reasoning=reasoning if isinstance(reasoning, str) and reasoning else None,
        prompt_tokens=None if prompt_tokens is None else int(prompt_tokens),
        generated_tokens=None if generated is None else int(generated),
        latency_ms=None if latency is None else latency * 1000,
    )


def _total(value: Json) -> float | None:
    """A count or a time. Multi-turn rows give one for each step of each turn."""
    if isinstance(value, list):
        steps = [_total(item) for item in value]
        value = None if None in steps else math.fsum(step or 0 for step in steps)
    return value if type(value) in (int, float) and 0 <= value < 2**31 else None


def _failures(score: BfclFile, ids: Set[str]) -> dict[str, dict[str, Json]] | None:
    """A score file lists only failures, so it says who passed only if it was made from these results."""
    _, totals = next(read_json_lines(score.path), (1, None))
    if not isinstance(totals, dict) or not totals.keys() >= {"correct_count", "total_count"}:
        raise BenchlakeError(
            f"{score.path}, line 1: a score file opens with correct_count and total_count. Restore the line."
        )
    failed = {row["id"]: row for _, row in read_rows(score.path, skip=1)}
    counts = (totals["correct_count"], totals["total_count"])
    if counts == (len(ids) - len(failed), len(ids)) and failed.keys() <= ids:
        return failed
    warn(
        f"{score.path} is left out, because it does not describe these results: it reports {counts[0]} of "
        f"{counts[1]} correct and lists {len(failed):,} failures, beside {len(ids):,} results."
    )
    return None
