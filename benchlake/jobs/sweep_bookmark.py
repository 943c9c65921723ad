"""Lets a sweep that is started again keep the runs that it finished, even those of an endpoint."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchlake.hashing import sha256_text
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.store.lake import new_id


@contextmanager
def bookmarked(context: Context, asked: object, runs: Sequence[StoredRun], is_fresh: bool) -> Iterator[str]:
    """The sweep's id: that of an unfinished sweep which `asked` the same, or else a new one.

    The block fills `runs`. A server may hold other weights tomorrow, so once they are all there and no
    outage is left to retry, the id is forgotten and the same command generates anew.
    """
    bookmark = context.cache / "sweeps" / sha256_text(repr(asked))[:24]
    sweep_id = (bookmark.read_text("utf-8") if bookmark.is_file() and not is_fresh else "") or new_id()
    bookmark.parent.mkdir(parents=True, exist_ok=True)
    bookmark.write_text(sweep_id, "utf-8")
    yield sweep_id
    served = [run.id for run in runs if run.spec.provenance.runner == "endpoint"]
    if served:
        with context.warehouse() as warehouse:
            if any(row["n_infrastructure"] for row in warehouse.select("run_totals", run_id=served)):
                return
    bookmark.unlink(missing_ok=True)
