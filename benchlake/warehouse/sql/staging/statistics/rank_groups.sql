-- One row per finished run, with its group: the runs of its suite that it is comparable with.
-- Groups are numbered from the one with most cases. Up to 100 runs, every pair in a group is tested.
create view rank_groups as
with counted_runs as (
    select *, count(*) over (partition by suite_id, basis) as n_runs
    from present_runs
    where status = 'finished' and has_rate
)

select
    *,
    dense_rank() over (partition by suite_id order by is_anytime asc, n desc, n_runs desc, basis asc)
        as rank_group,
    n_runs <= 100 as tests_pairs
from counted_runs;
