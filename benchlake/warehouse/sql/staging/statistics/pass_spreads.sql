-- The rows of the table that `passes` names, each with a list of `scores` from repeated passes, and their
-- mean, sample standard deviation, standard error and 95% t interval. One pass gives only a mean.
create macro pass_spreads(passes) as table
    select
        *,
        len(scores) as n_passes,
        round(list_avg(scores), 12) as mean,
        round(list_stddev_samp(scores), 12) as standard_deviation,
        standard_deviation / sqrt(n_passes) as standard_error,
        t_quantile(0.975, n_passes - 1) * standard_error as half_width,
        mean - half_width as ci_low,
        mean + half_width as ci_high
    from query_table(passes);
