"""One module for each group of commands. Each imports its job only when it runs, so `--help` is quick."""
