-- One row per finished run and trial: the score of that pass over the run's cases.
create view pass_scores as
with passes as (
    select
        run_id,
        trial,
        round(sum(total), 8) / sum(n) as rate,
        sum(n_infrastructure)::bigint as n_infrastructure
    from pass_totals
    group by run_id, trial
    union all
    select run_id, 0 as trial, rate, n_infrastructure
    from run_totals
    where trials = 1
)

select
    runs.run_id,
    runs.run_name,
    passes.trial,
    runs.n,
    passes.rate,
    passes.n_infrastructure
from passes
inner join runs on passes.run_id = runs.run_id
where runs.status = 'finished'
order by runs.run_name, runs.run_id, passes.trial;
