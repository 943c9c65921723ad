"""Fitting a LoRA adapter, or all of a model, to the gold answers of a train split."""
