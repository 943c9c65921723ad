"""The shapes in which other tools keep cases and predictions, turned into benchlake's fields."""
