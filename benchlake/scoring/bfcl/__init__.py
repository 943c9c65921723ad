"""The Berkeley Function Calling Leaderboard's single-turn rules."""

from benchlake.scoring.bfcl.scorer import TASK

__all__ = ["TASK"]
