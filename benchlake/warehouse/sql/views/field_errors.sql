-- One row per run and field: how many outputs were judged on it, and how many had it wrong.
create view field_errors as
with results as (
    select
        run_id,
        unnest(fields) as result
    from stored_verdicts
),

counts as (
    select
        run_id,
        result['field'] as field,
        count(*) as n,
        count(*) filter (where not result['is_correct']) as n_wrong
    from results
    group by run_id, result['field']
)

select
    lake_runs.run_name,
    counts.field,
    counts.n,
    counts.n_wrong,
    counts.n_wrong / counts.n as error_rate,
    counts.run_id
from counts
inner join lake_runs on counts.run_id = lake_runs.run_id
order by lake_runs.run_name asc, counts.n_wrong desc, counts.field asc;
