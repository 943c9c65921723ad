-- The lower end of the Wilson 95% interval for a rate. NULL where n is 0.
create macro wilson_low(successes, n) as wilson_bound(successes, n, -1.959963984540054e0);
