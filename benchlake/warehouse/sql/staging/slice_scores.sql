-- One row per finished run, dimension and value, with its rate and interval.
create view slice_scores as
with case_means as (
    select
        run_id,
        dimension,
        value,
        sum(score::decimal(18, 15))::double / count(*) as score
    from slice_members
    group by run_id, dimension, value, case_id
),

totals as (
    select
        run_id,
        dimension,
        value,
        count(*) as n,
        sum(score::decimal(18, 15))::double as total
    from case_means
    group by run_id, dimension, value
)

select
    lake_runs.run_name,
    totals.dimension,
    totals.value,
    totals.n,
    case when run_totals.is_binary and run_totals.trials = 1 then totals.total::bigint end as n_correct,
    totals.total / totals.n as rate,
    wilson_low(totals.total, totals.n) as ci_low,
    wilson_high(totals.total, totals.n) as ci_high,
    totals.run_id
from totals
inner join lake_runs on totals.run_id = lake_runs.run_id and lake_runs.status = 'finished'
inner join run_totals on totals.run_id = run_totals.run_id;
