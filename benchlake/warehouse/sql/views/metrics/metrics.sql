-- One row per finished run and metric that its task has, with a 95% interval that allows for families.
-- `accuracy` is the rate of `run_scores`. F1 over labels needs the gold, so for a suite that is not open it
-- needs `sql --private`. An lm-eval suite keeps lm-eval's names. `is_rate` is false for a figure that is not
-- shown as a percentage, such as a perplexity.
create view metrics as
with means as (
    select { 'run_id': run_id, 'metric': metric } as subject, case_id, family, score
    from case_metrics
    where metric <> 'accuracy'
),

counted_parts as (select * from f1_parts),

measured as (
    select run_id, 'accuracy' as metric, rate as value, ci_low, ci_high from run_scores
    where rate is not null
    union all
    select subject['run_id'] as run_id, subject['metric'] as metric, rate as value, ci_low, ci_high
    from rate_intervals('means')
    union all
    select run_id, metric, value, ci_low, ci_high from f1_estimates('counted_parts')
    union all by name
    select * from ratio_estimates
    union all by name
    select *, 'calibration_error' as metric from calibration_errors
)

select
    lake_runs.run_name,
    measured.metric,
    measured.value,
    if(lake_runs.is_anytime and measured.metric <> 'accuracy', null, coalesce(boot.ci_low, measured.ci_low))
        as ci_low,
    if(lake_runs.is_anytime and measured.metric <> 'accuracy', null, coalesce(boot.ci_high, measured.ci_high))
        as ci_high,
    coalesce(measured.is_rate, true) as is_rate,
    measured.run_id
from measured
inner join lake_runs on measured.run_id = lake_runs.run_id and lake_runs.status = 'finished'
left join f1_bootstrap as boot on measured.run_id = boot.run_id and measured.metric = boot.metric
order by lake_runs.run_name, measured.metric;
