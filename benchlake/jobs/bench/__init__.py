"""`benchlake bench`: everything that one row of a leaderboard needs, from one model or one server."""
