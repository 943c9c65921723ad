-- One row per run and scenario. The scenario is NULL for cases that have none, and for a sealed suite.
create view scenario_totals as
select
    run_id,
    scenario,
    count(*) filter (where trial = 0) as n,
    count(*) as n_outputs,
    count(*) filter (where correct) as n_correct_outputs,
    sum(score::decimal(18, 15))::double / count(*) as rate,
    count(*) filter (where is_truncated) as n_truncated,
    count(*) filter (where correct and (fault is not null or is_truncated)) as n_correct_on_failure
from stored_verdicts
group by run_id, scenario;
