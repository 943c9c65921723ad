"""Where a table of predictions keeps each model's outputs: in one column, in a column each, or in rows."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from benchlake.console import note
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.columns import FIELDS, is_blank, mapped, reshaped
from benchlake.ingest.files.grid import column_name
from benchlake.ingest.files.tables import Row, Table
from benchlake.ingest.shapes import batch
from benchlake.ingest.shapes.case_columns import GOLDS, USUAL_NAMES
from benchlake.suites.requests import plain_words

OUTPUTS = (
    *("prediction", "predictions", "predict", "predicted", "pred", "preds", "y_pred", "got", "generation"),
    *("generated_text", "model_output", "model_response", "model_answer", "actual_output", "predicted_label"),
)
"""Names that only a model's outputs have."""
_REPLIES = ("response", "completion", "reply", "outputs")
_OUTPUT_WORD = re.compile(r"(^|[_.-])(output|prediction|pred|response|completion|generation)s?($|[_.-]|\d)")
_MODEL_WORD = re.compile(
    r"gpt|llama|qwen|mistral|gemma|gemini|claude|smollm|deepseek|(^|[_/-])(phi|base|baseline|lora|sft|model_\w)\b"
    r"|tuned|\d[bm]($|[_-])"
)
_MEASURE_WORD = re.compile(
    r"(^|[_.-])(id|ok|correct|match|score|prob|probability|logprobs?|confidence|tokens?|length|len|time|ms|"
    r"seconds|latency|cost|error|pass(ed)?|name|path|version|type|format|gold|label_id|true|expected|target)($|[_.-])"
)
_SAMPLE = 200


class ModelTable(NamedTuple):
    table: Table
    """One model's rows, with its outputs in `output`."""
    name: str | None = None
    """Tells it from the other models of its table."""
    column: str | None = None
    """The column of outputs, where the user did not name it and it is not `output`."""
    unread: Sequence[str] = ()
    """Columns that belong to the file's format or to another model, and so are not reported as left out."""
    model: str | None = None


def with_output_as_gold(table: Table) -> Table:
    """Where predictions were added to a dataset of `input` and `output`, that `output` is the gold."""
    first = table.first()[1]
    predicted = next((name for name in OUTPUTS if name in first), None)
    is_dataset = "output" in first and first.keys() & {"input", "instruction"}
    if not (predicted and is_dataset) or first.keys() & {"target", *chain(*GOLDS)}:
        return table
    note(f"{table.path.name}: beside {predicted!r}, 'output' is the gold, and is read as 'expected_output'.")
    return mapped(table, {"expected_output": "output"})


def could_hold_outputs(column: str) -> bool:
    """Whether a column is named as a model or its outputs are."""
    is_named = column in (*OUTPUTS, *_REPLIES) or _OUTPUT_WORD.search(column) or _MODEL_WORD.search(column)
    return bool(is_named) and not _MEASURE_WORD.search(column)


def model_tables(table: Table, mapping: Mapping[str, str], more_outputs: Sequence[str]) -> list[ModelTable]:
    if batch.is_batch_line(table.first()[1]):
        table = mapped(reshaped(table, batch.batch_rows), mapping)
        model = next((str(row["model"]) for _, row in table.rows() if row["model"]), None)
        return [ModelTable(table, unread=batch.COLUMNS, model=model)]
    first = mapped(table, mapping).first()[1]
    columns: Sequence[str] = []
    if "output" in mapping:
        columns = [mapping["output"], *more_outputs]
    elif not first.keys() & {"output", "prediction_raw"}:
        columns = _output_columns([row for _, row in islice(mapped(table, mapping).rows(), _SAMPLE)])
    if len(columns) < 2:
        column = columns[0] if columns and "output" not in mapping else None
        return _by_model(
            ModelTable(mapped(table, {**mapping, "output": column} if column else mapping), None, column)
        )
    names = [column_name(column) for column in columns]
    tops = [name.partition(".")[0] for name in names]
    names = tops if len(set(tops)) == len(tops) and not first.keys() & {*names} else names
    return [
        ModelTable(
            mapped(table, {**mapping, "output": column}),
            name,
            None if "output" in mapping else column,
            [*names, *tops],
            name,
        )
        for name, column in zip(names, columns, strict=True)
    ]


def _output_columns(rows: Sequence[Row]) -> list[str]:
    """The most certain kind of column that the table has: by name, by content, or as the only one left."""
    first = rows[0] if rows else {}
    free = [name for name in first if name not in FIELDS]
    within = {name: f"{name}.{key}" for name in free if (key := _output_key(first[name]))}
    unknown = [name for name in free if name not in USUAL_NAMES and not _MEASURE_WORD.search(name)]
    named = [name for name in unknown if name in OUTPUTS or _OUTPUT_WORD.search(name)]
    # Beside a `response`, a `completion` is the dataset's gold.
    replies = [name for name in _REPLIES if name in free][:1]
    # Several objects are several models. A lone one may be the dataset's row, whose `solution` is the gold.
    if len(within) > 1 or not (named or replies):
        named = list(within)
    if named or replies:
        return [within.get(name, name) for name in named or replies]
    gold = next(
        (name for names in (["target"], *GOLDS, ["category", "intent"]) for name in names if name in first),
        None,
    )
    if gold and (
        answering := [n for n in unknown if _MODEL_WORD.search(n) or _often_gives_gold(rows, n, gold)]
    ):
        return answering
    return free if len(free) == 1 and "id" in first and "error" not in first else []


def _output_key(cell: Json) -> str | None:
    keys = ("output", *OUTPUTS, *_REPLIES, "solution") if isinstance(cell, dict) else ()
    return next((key for key in keys if isinstance(cell.get(key), str)), None)


def _often_gives_gold(rows: Sequence[Row], column: str, gold: str) -> bool:
    """Whether a fifth of the cells are the gold, or end with it."""
    pairs = ((plain_words(str(row.get(column))), plain_words(str(row.get(gold)))) for row in rows)
    return sum(f" {cell}".endswith(f" {wanted}") for cell, wanted in pairs) * 5 >= len(rows)


def _by_model(whole: ModelTable) -> list[ModelTable]:
    """A table with a `model` column holds a run for each model, if each has answered the same cases."""
    table = whole.table
    if "model" not in table.first()[1]:
        return [whole]
    models: dict[str, set[str]] = {}
    for number, row in table.rows():
        if is_blank(row.get("model")) and len(models) > 1:
            raise BenchlakeError(f"{table.place(number)}: 'model' is empty. Name the model of each row.")
        key = next(
            (row[name] for name in row if name in ("id", "input", "messages") or name in USUAL_NAMES), None
        )
        models.setdefault(str(row.get("model")).strip(), set()).add(str(row.get("id", key)))
    if len(models) < 2 or not set.intersection(*models.values()):
        return [whole]

    def rows_of(model: str) -> Table:
        return reshaped(table, lambda row: [row] if str(row.get("model")).strip() == model else [])

    return [
        whole._replace(table=rows_of(model), name=model, unread=["model"], model=model) for model in models
    ]
