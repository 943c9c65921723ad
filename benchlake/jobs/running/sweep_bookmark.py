"""Lets a sweep that is started again keep the runs that it finished, even those of an endpoint."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchlake.hashing import sha256_text
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.store.lake import new_id


@contextmanager
def bookmarked(context: Context, settings: object, runs: Sequence[StoredRun], fresh: bool) -> Iterator[str]:
    """Yield the id of an unfinished sweep with the same `settings`, or else a new id.

    The caller appends each finished run to `runs`. Once the sweep is complete and no failed request is left
    to retry, the id is deleted. The same command then generates anew, since a server's weights can change.
    """
    bookmark = context.cache / "sweeps" / sha256_text(repr(settings))[:24]
    sweep_id = (bookmark.read_text("utf-8") if bookmark.is_file() and not fresh else "") or new_id()
    bookmark.parent.mkdir(parents=True, exist_ok=True)
    bookmark.write_text(sweep_id, "utf-8")
    yield sweep_id
    served = [run.id for run in runs if run.spec.provenance.runner == "endpoint"]
    if served:
        with context.warehouse() as warehouse:
            if any(row["n_infrastructure"] for row in warehouse.select("run_totals", run_id=served)):
                return
    bookmark.unlink(missing_ok=True)
