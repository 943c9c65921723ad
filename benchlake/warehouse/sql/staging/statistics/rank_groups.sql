-- One row per finished run, with its group: the runs of its suite on the same cases and scorer.
-- Groups are numbered from the one with most cases. Up to 100 runs, every pair in a group is tested.
create view rank_groups as
with keyed as (
    select
        run_id,
        suite_id,
        n,
        concat_ws(
            ' ', case_list_sha256, scorer, scorer_version, scorer_sha256,
            named_value(scorer_options, 'metric')
        ) as group_key,
        count(*) over (partition by suite_id, group_key) as n_runs
    from runs
    where status = 'finished'
)

select
    run_id,
    suite_id,
    dense_rank() over (partition by suite_id order by n desc, n_runs desc, group_key asc) as rank_group,
    n_runs,
    n_runs <= 100 as tests_pairs
from keyed;
