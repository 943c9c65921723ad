"""What the lake holds: suites, runs, speed measurements, reported figures and patch evaluations."""
