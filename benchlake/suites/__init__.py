"""What a case is; splits, hashing and sealing; the built-in suites."""
