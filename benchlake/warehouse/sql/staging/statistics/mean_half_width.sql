-- Half the width of the 95% t interval for a mean of n values with this sample standard deviation.
create macro mean_half_width(standard_deviation, n) as
t_quantile(0.975, n - 1) * standard_deviation / sqrt(n);
