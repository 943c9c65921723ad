"""Sentences that go with a table for people."""

import shutil
import sys
import textwrap

from benchlake.cli.printing import Format
from benchlake.console import printable


def print_paragraph(text: str, format: Format) -> None:
    """Wrapped for a terminal, and on one line for a pipe, where a phrase must stay whole to be found."""
    if format == Format.MARKDOWN:
        from benchlake.site.escaping import plain

        print(plain(text))
    elif sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 110)
        print(textwrap.fill(printable(text), width, break_long_words=False, break_on_hyphens=False))
    else:
        print(printable(text))
