"""Readers of outside formats: each yields cases or outputs."""
