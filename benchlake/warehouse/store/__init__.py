"""The lake's files and records: where they lie, how they are written once, and how they are checked."""
