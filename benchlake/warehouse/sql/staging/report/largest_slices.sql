-- The rows of `slices` that a run's page has room for: a tag can have as many values as there are cases.
-- They are the ten whose intervals end lowest, which are the most surely bad, and then the largest.
create view largest_slices as
with ranked as (
    select
        *,
        count(*) over (partition by run_id, dimension) as n_values,
        row_number() over (partition by run_id, dimension order by ci_high, rate, value) <= 10 as is_worst
    from slice_scores
)

select * from ranked
qualify
    row_number() over (partition by run_id, dimension order by is_worst desc, n desc, rate asc, value asc)
    <= 30
order by run_name, dimension != 'scenario', dimension, value;
