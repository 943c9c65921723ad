"""Logs of other evaluation harnesses."""
