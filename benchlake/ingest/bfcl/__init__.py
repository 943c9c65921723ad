"""BFCL's files: questions and answers, a model's results, and the makers' scores."""
