"""A process's peak memory on its device. Both sides import this, each in its own environment."""

import resource
import sys

import torch


def peak_memory(device: str) -> dict[str, float]:
    if device.startswith("cuda"):
        peak = torch.cuda.max_memory_reserved(device)
    elif device == "mps":
        peak = torch.mps.driver_allocated_memory()  # MPS keeps no peak, but holds on to what it has used.
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"peak_mib": peak / 2**20}
