"""Strict parsers for the ways in which models write tool calls."""
