"""The process in which a local model is timed, so that the memory measured is the model's alone.

It reads pickles from standard input: a `LocalModel`, then a `Decoding` for each request. It answers the
first with a `Provenance` and the others with a `Timing`, or any of them with a `BenchlakeError`.
"""

import os
import pickle
import signal
import sys
import time

from benchlake.errors import BenchlakeError
from benchlake.runners.local.runner import LocalRunner
from benchlake.runners.runner import Decoding
from benchlake.runners.speed.memory import MIB
from benchlake.runners.speed.timing import Timing, fresh_request


def main() -> None:
    # Ctrl-C is the parent's to handle, and whatever a library prints must stay out of the answers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    try:
        runner = LocalRunner(pickle.load(sys.stdin.buffer))
        runner.load()
        answer(provenance := runner.describe())
        while True:
            answer(_time_request(runner, pickle.load(sys.stdin.buffer), provenance.device or "cpu"))
    except EOFError:
        return
    except BenchlakeError as error:
        answer(BenchlakeError(str(error)))


def _time_request(runner: LocalRunner, decoding: Decoding, device: str) -> Timing:
    times_ms: list[float] = []
    request, started = fresh_request(), time.perf_counter()

    def on_token(token: int) -> None:
        times_ms.append((time.perf_counter() - started) * 1000)

    output = runner.stream(request, decoding, on_token, ignore_eos=True)
    total_ms = (time.perf_counter() - started) * 1000
    if output.fault or not times_ms:
        return Timing(error=output.error or "the reply was empty")
    return Timing(
        total_ms=total_ms,
        ttft_ms=times_ms[0],
        first_answer_ms=times_ms[0],
        last_token_ms=times_ms[-1],
        chunks=len(times_ms),
        prompt_tokens=output.prompt_tokens,
        generated_tokens=len(times_ms),
        first_chunk_tokens=1,
        token_source="model",
        peak_gpu_mib=_gpu_mib(device),
        finish_reason=output.finish_reason,
        output=output.text,
    )


def _gpu_mib(device: str) -> float | None:
    """torch's own count, for where nvidia-smi cannot see this process: in a container, or on a Mac."""
    import torch

    if device.startswith("cuda"):
        return float(sum(map(torch.cuda.max_memory_reserved, range(torch.cuda.device_count())))) / MIB
    return float(torch.mps.driver_allocated_memory()) / MIB if device.startswith("mps") else None


if __name__ == "__main__":
    main()
