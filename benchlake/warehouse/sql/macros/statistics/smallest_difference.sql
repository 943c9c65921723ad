-- The smallest true difference that a test at the 5% level detects 80% of the time, given the standard
-- error of the difference: the sum of the two normal quantiles times it. NULL where there is no variance.
create macro smallest_difference(standard_error) as
(1.959963984540054e0 + 0.8416212335729143e0) * nullif(standard_error, 0);
