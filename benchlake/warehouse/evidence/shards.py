"""The finished shards of runs that are not finished. They lie in the private part, and no view reads them."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchlake.errors import BenchlakeError
from benchlake.scoring.verdict import Output
from benchlake.warehouse.evidence.output_rows import output_of, output_row
from benchlake.warehouse.store.lake import Lake
from benchlake.warehouse.store.tables import OUTPUTS

FOLDER = "unfinished"


class Unfinished(NamedTuple):
    identity: str
    name: str
    suite_id: str
    n_shards: int
    n_done: int


class Shards:
    """One run's shards, found by the run's identity. Each file's name holds its number and its hash."""

    def __init__(self, lake: Lake, identity: str) -> None:
        self._lake = lake
        self._stem = f"{FOLDER}/{identity[:32]}"

    def done(self) -> dict[int, str]:
        """The path of each undamaged shard, by number. A damaged one will be generated again."""
        paths = (path for path in self._paths() if path.endswith(".parquet"))
        return {
            int(path.split("-")[1]): path
            for path in paths
            if path.endswith(f"-{_digest(self._lake.private.read(path))}.parquet")
        }

    def save(self, number: int, outputs: Iterable[Output], plan: Unfinished) -> None:
        from benchlake.warehouse.store import parquet

        data = parquet.to_bytes(parquet.to_frame(OUTPUTS, map(output_row, outputs)))
        private = self._lake.private
        with self._lake.transaction():
            if not private.exists(f"{self._stem}.json"):
                self._lake.write(private, f"{self._stem}.json", json.dumps(plan._asdict()).encode())
            self._lake.write(private, f"{self._stem}-{number:06d}-{_digest(data)}.parquet", data)

    def outputs(self, n_shards: int) -> Iterator[Output]:
        done = self.done()
        if sorted(done) != list(range(n_shards)):
            raise BenchlakeError(
                "Another command took this run's shards while it worked. Run this one again."
            )
        for number in range(n_shards):
            yield from self.read(done[number])

    def read(self, path: str) -> list[Output]:
        from benchlake.warehouse.store import parquet

        frame = parquet.from_bytes(OUTPUTS, self._lake.private.read(path))
        return list(map(output_of, frame.iter_rows(named=True)))

    def discard(self) -> None:
        for path in self._paths():
            self._lake.private.delete(path)

    def _paths(self) -> list[str]:
        return sorted(path for path in self._lake.private.stamps(FOLDER) if path.startswith(self._stem))


def list_unfinished(lake: Lake) -> list[Unfinished]:
    paths = sorted(lake.private.stamps(FOLDER))
    found = []
    for path, data in lake.private.read_many([path for path in paths if path.endswith(".json")]).items():
        n_done = sum(other.startswith(f"{path.removesuffix('.json')}-") for other in paths)
        try:
            found.append(Unfinished(**{**json.loads(data), "n_done": n_done}))
        except (ValueError, TypeError):
            continue  # The plan only describes the shards; they resume without it.
    return found


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
