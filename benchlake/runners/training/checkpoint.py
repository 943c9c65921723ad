"""The state of an unfinished training, from which the same command goes on after a kill."""

import time
from pathlib import Path
from typing import NamedTuple

import torch

from benchlake.atomic import replacing
from benchlake.console import warn

_LONGEST_GAP_SECONDS = 60


class State(NamedTuple):
    """All that changes from step to step. The order of the examples follows from the seed."""

    parameters: list[torch.nn.Parameter]
    optimizer: torch.optim.Optimizer
    schedule: torch.optim.lr_scheduler.LRScheduler
    losses: list[float]


class Checkpoint:
    def __init__(self, path: Path, state: State) -> None:
        self._path, self._state = path, state
        self._started = self._next_save = time.monotonic()

    def restore(self) -> None:
        if not self._path.is_file():
            return
        try:
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
        except Exception:  # What torch raises depends on where the file is damaged.
            warn("The checkpoint of this training is damaged, so it starts again.")
            return
        for parameter, value in zip(self._state.parameters, saved["parameters"], strict=True):
            parameter.data.copy_(value)
        self._state.optimizer.load_state_dict(saved["optimizer"])
        self._state.schedule.load_state_dict(saved["schedule"])
        self._state.losses.extend(saved["losses"])

    def save_if_due(self) -> None:
        """A kill loses a tenth of the work or a minute, unless saving that often would slow training down."""
        if (began := time.monotonic()) < self._next_save:
            return
        parameters, optimizer, schedule, losses = self._state
        saved = {
            "parameters": [parameter.data for parameter in parameters],
            "optimizer": optimizer.state_dict(),
            "schedule": schedule.state_dict(),
            "losses": losses,
        }
        try:
            with replacing(self._path) as draft:
                torch.save(saved, draft)
        except (OSError, RuntimeError) as error:
            warn(f"Cannot save a checkpoint ({error}). Training goes on without.")
            self._next_save = float("inf")
            return
        now = time.monotonic()
        self._next_save = now + max(20 * (now - began), min((now - self._started) / 10, _LONGEST_GAP_SECONDS))
