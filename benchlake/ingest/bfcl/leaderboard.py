"""The CSV files behind BFCL's leaderboard, such as `data_overall.csv`: figures with no cases behind them."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from benchlake.errors import BenchlakeError
from benchlake.ingest.columns import NO_VALUE, CellError, errors_at_row, read_number
from benchlake.ingest.files.tables import open_table
from benchlake.warehouse.evidence.figures import Figure

_HEADER = re.compile(r"^(?=.*\brank\b)(?=.*\bmodel\b).*overall.acc", re.IGNORECASE | re.MULTILINE)


def is_table(start: str) -> bool:
    return _HEADER.search(start[:4096]) is not None


def read_figures(path: Path) -> Iterator[Figure]:
    """Each model's overall accuracy and that of each group of categories, in percent."""
    table = open_table(path, ("rank", "model", "overall_acc"))
    for number, row in table.rows():
        metrics = [name for name in row if name.endswith(("_acc", "_detection"))]
        if not metrics or not row.get("model"):
            raise BenchlakeError(
                f"{table.place(number)}: this is not a row of BFCL's leaderboard, with a 'Model' and an "
                "'Overall Acc'. Leave out --from, so that the format is detected."
            )
        for name in metrics:
            with errors_at_row(table, number):
                if (value := _percent(str(row[name]).strip(), name)) is not None:
                    yield Figure(
                        "BFCL leaderboard",
                        unicodedata.normalize("NFKC", row["model"]).strip(),
                        "bfcl",
                        name,
                        value,
                        unit="%",
                    )


def _percent(text: str, name: str) -> float | None:
    if text.lower() not in NO_VALUE and not text.endswith("%"):
        raise CellError(f"{name!r} must be a percentage such as 77.47%, not {text[:40]!r}")
    return read_number(text.removesuffix("%"), name)
