"""The intervals that SQL cannot compute. `provided/` exposes them as tables."""
