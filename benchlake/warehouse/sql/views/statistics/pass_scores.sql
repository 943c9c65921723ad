-- One row per finished run and trial: the score of that pass over the run's cases.
create view pass_scores as
select
    runs.run_id,
    runs.run_name,
    pass_totals.trial,
    sum(pass_totals.n)::bigint as n,
    round(sum(pass_totals.total), 8) / sum(pass_totals.n) as rate,
    sum(pass_totals.n_infrastructure)::bigint as n_infrastructure
from pass_totals
inner join runs on pass_totals.run_id = runs.run_id
where runs.status = 'finished'
group by runs.run_id, runs.run_name, pass_totals.trial
order by runs.run_name, runs.run_id, pass_totals.trial;
