"""benchlake turns model runs into published claims that a stranger can check."""
