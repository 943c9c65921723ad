"""`benchlake gate`: a candidate against a baseline, suite by suite, as a check that CI can fail on."""
