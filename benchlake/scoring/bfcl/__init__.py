"""The Berkeley Function Calling Leaderboard's single-turn rules."""

from benchlake.scoring.bfcl.scorer import SCORER

__all__ = ["SCORER"]
