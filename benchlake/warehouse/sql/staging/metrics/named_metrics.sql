-- One row per run, case and metric that the task itself names, over the case's trials. The run's figure
-- starts from the sum of `total` over the sum of `size`. `total` is NULL where a fault left a value unknown.
create view named_metrics as
with parts as (
    select run_id, case_id, family, unnest(stored_verdicts.metrics) as part  -- noqa: RF03
    from stored_verdicts
)

select
    run_id,
    part['metric'] as metric,
    case_id,
    any_value(family) as family,
    any_value(part['kind']) as kind,
    any_value(part['is_lower_better']) as is_lower_better,
    if(count(part['value']) = count(*), avg(part['value'] * part['weight']), null) as total,
    avg(part['weight']) as size
from parts
group by run_id, metric, case_id;
