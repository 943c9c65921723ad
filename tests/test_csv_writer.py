import csv
import io

import pytest

from benchlake.csv_writer import safe_cell, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_text_that_a_spreadsheet_would_run_stays_text(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize(("value", "cell"), [(-0.25, "-0.25"), ("-3", "-3"), ("a=b", "a=b"), (None, "")])
def test_numbers_and_plain_text_are_untouched(value, cell):
    assert safe_cell(value) == cell


def test_a_line_break_in_a_cell_cannot_start_a_row_and_headers_are_guarded_too():
    file = io.StringIO(newline="")
    write_csv(file, ["=name"], [["a\r=1+1"]])
    file.seek(0)
    assert list(csv.reader(file)) == [["'=name"], ["a\r=1+1"]]
