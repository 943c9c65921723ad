-- The upper end of Tango's 95% score interval for a paired difference, candidate minus baseline, as a
-- fraction. The interval is symmetric in the two runs, so this is the lower end with their parts exchanged.
create macro tango_high(candidate_only, baseline_only, n) as -tango_low(baseline_only, candidate_only, n);
