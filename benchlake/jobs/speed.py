"""`benchlake speed`: time a served or local model, and store each request."""

import dataclasses
import math
from contextlib import ExitStack
from dataclasses import dataclass

from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.runners.endpoint.client import Client
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.local.settings import LocalModel
from benchlake.runners.runner import Decoding
from benchlake.runners.speed.local import open_local
from benchlake.runners.speed.measure import BUSY_SHARE, Measurement, measure
from benchlake.runners.speed.memory import MIB, least_weights_bytes
from benchlake.runners.speed.processes import check_pid
from benchlake.runners.speed.served import ServedSubject
from benchlake.runners.speed.timing import Subject
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.speeds import SpeedSpec, store_speed
from benchlake.warehouse.query.result import Row

MAX_REQUESTS = 1000


@dataclass(frozen=True, slots=True)
class SpeedOptions:
    requests: int = 20
    max_new_tokens: int = 128
    pid: int | None = None
    """The serving process, where its port does not lead to it."""
    declared_memory_mib: float | None = None
    """The server's whole memory, GPU included, where it cannot be measured from here."""
    label: str | None = None
    invocation: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.requests <= MAX_REQUESTS:
            raise BenchlakeError(f"--requests must be from 1 to {MAX_REQUESTS:,}, not {self.requests}.")
        if self.max_new_tokens < 2:
            raise BenchlakeError(
                "--max-new-tokens must be at least 2: the rate is that of the tokens after the first."
            )
        if self.declared_memory_mib is not None and not 0 < self.declared_memory_mib < math.inf:
            raise BenchlakeError(f"--declared-memory-mib must be above 0, not {self.declared_memory_mib}.")
        if self.declared_memory_mib is not None and self.pid is not None:
            raise BenchlakeError(
                "--pid measures memory and --declared-memory-mib declares it. Give only one."
            )
        if self.pid is not None:
            check_pid(self.pid)


def measure_speed(context: Context, model: Endpoint | LocalModel, options: SpeedOptions) -> str:
    """Measure and store. Returns the `speed_id` of the new row of the `speeds` view."""
    decoding = Decoding(max_new_tokens=options.max_new_tokens)
    with ExitStack() as stack:
        subject: Subject
        if isinstance(model, Endpoint):
            subject = ServedSubject(
                stack.enter_context(Client(model)), options.pid, options.declared_memory_mib is None
            )
        elif options.pid is None and options.declared_memory_mib is None:
            subject = stack.enter_context(open_local(model))
        else:
            raise BenchlakeError(
                "--pid and --declared-memory-mib describe a server. Add --endpoint, or leave them out."
            )
        measurement = measure(subject, decoding, options.requests)
    rows = (
        {
            **dataclasses.asdict(each.timing),
            "request": index,
            "is_warmup": each.is_warmup,
            "peak_rss_mib": each.peak_rss_mib,
        }
        for index, each in enumerate(measurement.requests)
    )
    speed_id = store_speed(context, _spec(subject, measurement, decoding, options), rows)
    _warn_of_doubts(read_speed(context, speed_id))
    return speed_id


def read_speed(context: Context, speed_id: str) -> Row:
    with context.warehouse() as warehouse:
        return warehouse.select("speeds", speed_id=speed_id).one()


def _spec(subject: Subject, measurement: Measurement, decoding: Decoding, options: SpeedOptions) -> SpeedSpec:
    provenance = dataclasses.replace(subject.provenance, decoding=dataclasses.asdict(decoding))
    weights_bytes = subject.weights_bytes or least_weights_bytes(provenance.model or "")
    return SpeedSpec(
        provenance=provenance,
        label=options.label or provenance.label or "",
        invocation=options.invocation,
        declared_memory_mib=options.declared_memory_mib,
        least_weights_mib=weights_bytes and weights_bytes / MIB,
        other_cpu_share=measurement.other_cpu_share,
        is_busy=(measurement.other_cpu_share or 0) > BUSY_SHARE,
    )


def _warn_of_doubts(speed: Row) -> None:
    if speed["n_failed"]:
        warn(f"{speed['n_failed']} request(s) failed and are left out. `speed_requests` has their errors.")
    if speed["is_buffered"]:
        warn("The server sent replies in a burst, which hides their decode rate. See end_to_end_tok_s.")
    if speed["token_source"] is None:
        warn("There is no usage and no tokenizer, so there is no rate: a chunk is not a token.")
    if speed["is_memory_implausible"]:
        warn(
            f"{speed['memory_mib']:,.0f} MiB is far below the size of the model's weights. They may be in "
            "another process, or on a GPU that cannot be read. Give --pid or --declared-memory-mib."
        )
    if speed["is_busy"]:
        warn(
            f"The machine was busy: other programs used {speed['other_cpu_share']:.0%} of its processors. "
            "The measurement is marked; repeat it when the machine is idle."
        )
