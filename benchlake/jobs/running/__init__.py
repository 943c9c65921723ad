"""`benchlake run`: sweeps over models, suites and prompts, and runs that continue or stop early."""
