-- One row for two groups of runs, each a list of names or id prefixes, such as the seeds of two recipes: the
-- difference of their means, with a 95% interval and a p-value that cover both the cases and the seeds.
-- `*_deviation` is the standard deviation of a side's scores. `seed_share` and `case_share` are shares of the
-- variance, and the rest comes from seeds that disagree on single cases. `add_more` is seeds or cases.
-- The runs are checked, paired and corrected as in `comparison`. `metric` is a mean over cases, or an F1.
create macro group_comparison(baselines, candidates, overlap := false, metric := 'accuracy') as table
    with lone as materialized (
        select *, true as is_rate from lone_group_comparison(baselines, candidates, overlap, metric)
    )

    select * exclude (is_rate) from corrected_for_picking('lone');  -- noqa: AM04
