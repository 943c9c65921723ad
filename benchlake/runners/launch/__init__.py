"""Servers that benchlake starts itself, for a GGUF file or an MLX folder."""
