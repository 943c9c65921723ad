-- One row per run with several trials, trial and scenario. A pass is one trial of every case.
create view pass_totals as
select
    run_id,
    trial,
    scenario,
    count(*) as n,
    round(sum(score), 8) as total,
    count(*) filter (where fault = 'infrastructure') as n_infrastructure
from stored_verdicts
where
    run_id in (
        select repeated.run_id from lake_runs as repeated
        where repeated.trials > 1
    )
group by run_id, trial, scenario;
