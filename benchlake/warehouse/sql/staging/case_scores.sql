-- One row per run and case: the mean score over its trials.
create view case_scores as
select
    run_id,
    case_id,
    any_value(family) as family,
    any_value(scenario) as scenario,
    count(*) as trials,
    count(*) filter (where correct) as n_correct,
    sum(score::decimal(18, 15))::double / count(*) as score
from stored_verdicts
group by run_id, case_id;
