-- One row for a list of scores from repeated passes: their mean, sample standard deviation, standard
-- error and 95% t interval. One pass gives a mean and nothing else.
create macro repeat_statistics(scores) as table
    with spread as (
        select
            len(scores) as n_passes,
            round(list_avg(scores::double[]), 12) as mean,
            round(list_stddev_samp(scores::double[]), 12) as standard_deviation
    )

    select
        n_passes,
        mean,
        standard_deviation,
        standard_deviation / sqrt(n_passes) as standard_error,
        mean - mean_half_width(standard_deviation, n_passes) as ci_low,
        mean + mean_half_width(standard_deviation, n_passes) as ci_high
    from spread;
