"""Evaluating, packaging and verifying a patch: an adapter that should fix one thing and break nothing."""
