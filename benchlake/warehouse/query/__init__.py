"""DuckDB over the lake: defining views on demand, caching tables and running a user's SQL."""
