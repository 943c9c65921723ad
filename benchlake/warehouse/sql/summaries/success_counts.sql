-- One row per run with several trials, and number of successful ones: how many cases had that many, and on
-- how many of them the trials scored differently.
create view success_counts as
with per_case as (
    select
        run_id,
        count(*) as n_trials,
        count_if(correct)::bigint as n_successes,
        min(score) <> max(score) as is_varying
    from stored_verdicts
    where
        run_id in (
            select repeated.run_id from lake_runs as repeated
            where repeated.trials > 1
        )
    group by run_id, case_id
)

select
    run_id,
    n_trials,
    n_successes,
    count(*) as n_cases,
    count_if(is_varying)::bigint as n_varying
from per_case
group by run_id, n_trials, n_successes;
