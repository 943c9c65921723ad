"""A user's own verdicts on a sample of a run's outputs, to check a judge against."""

from collections.abc import Collection
from pathlib import Path

from benchlake.errors import BenchlakeError
from benchlake.ingest.columns import errors_at_row, is_blank, read_count, read_label
from benchlake.ingest.files.tables import open_table

_SCORES = {
    **dict.fromkeys(("1", "1.0", "pass", "true", "yes", "correct"), 1.0),
    **dict.fromkeys(("0", "0.0", "fail", "false", "no", "incorrect", "wrong"), 0.0),
}


def read_labels(path: Path, outputs: Collection[tuple[str, int]]) -> dict[tuple[str, int], float]:
    """Each labelled case and trial with its score. A row whose label is blank has not been labelled yet."""
    table = open_table(path, ("id", "case_id", "trial", "label"))
    labels: dict[tuple[str, int], float] = {}
    has_trials = any(trial for _, trial in outputs)
    for number, row in table.rows():
        label = "" if is_blank(row.get("label")) else str(row["label"]).strip()
        if not label:
            continue
        with errors_at_row(table, number):
            case_id = read_label(row.get("id", row.get("case_id")), "id") or ""
            trial = read_count(row.get("trial"), "trial")
        if trial is None and has_trials:
            raise BenchlakeError(f"{table.place(number)}: the run has several trials, so give the 'trial'.")
        score = _SCORES.get(label.lower())
        # A spreadsheet export guards an id that starts like a formula with an apostrophe.
        keys = [(name, trial or 0) for name in (case_id, case_id.removeprefix("'"))]
        key = next((key for key in keys if key in outputs), None)
        if score is None:
            problem = f"the label {label!r} is neither pass nor fail. Write one of those, or 1 or 0."
        elif key is None:
            problem = f"the run has no output with the id {case_id!r} and the trial {trial or 0}."
        elif key in labels and labels[key] != score:
            problem = f"{case_id!r} was already given the other label. Keep one."
        else:
            labels[key] = score
            continue
        raise BenchlakeError(f"{table.place(number)}: {problem}")
    if not labels:
        raise BenchlakeError(
            f"{path} holds no labels. It needs an 'id' and a 'label' of pass or fail in each row."
        )
    return labels
