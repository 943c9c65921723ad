"""Decode rate, time to first token and memory."""
