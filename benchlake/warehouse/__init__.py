"""The Parquet lake and the SQL that computes every aggregate."""
