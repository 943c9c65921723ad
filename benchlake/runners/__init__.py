"""Inference, training and measurement."""
