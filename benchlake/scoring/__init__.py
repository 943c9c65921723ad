"""Pure functions from a case and an output to a verdict."""
