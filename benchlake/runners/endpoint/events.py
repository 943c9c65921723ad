"""Server-sent events, each with the moment that it arrived."""

import re
import time
from collections.abc import Iterable, Iterator

_LINE_END = re.compile(rb"\r\n|\n|\r(?!\Z)")


def read_events(pieces: Iterable[bytes]) -> Iterator[tuple[float, bytes]]:
    """Yield each event's data with its `perf_counter` time. Comments and other fields are skipped.

    Lines are split as bytes, since a piece can end inside a character and text can hold U+2028.
    """
    data: list[bytes] = []
    arrived = 0.0
    for arrived, line in _lines(pieces):
        field, _, value = line.partition(b":")
        if field == b"data":
            data.append(value.strip())
        elif field == b"error":
            # Older builds of llama.cpp report a failure under a field of their own.
            data.append(b'{"error":%s}' % value)
        elif not line:
            if any(data):
                yield arrived, b"\n".join(data)
            data = []
    if any(data):
        yield arrived, b"\n".join(data)


def _lines(pieces: Iterable[bytes]) -> Iterator[tuple[float, bytes]]:
    rest, arrived = b"", 0.0
    for piece in pieces:
        arrived = time.perf_counter()
        *lines, rest = _LINE_END.split(rest + piece)
        for line in lines:
            yield arrived, line
    yield arrived, rest.rstrip(b"\r")
