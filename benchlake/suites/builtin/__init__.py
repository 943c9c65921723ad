"""Suites that benchlake generates from its own templates."""
