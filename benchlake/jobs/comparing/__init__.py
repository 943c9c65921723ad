"""`benchlake compare`: two runs, groups of seeds, files of predictions, or a ranking."""
