-- One row per finished run with repeated passes: the mean of their scores and its 95% t interval, which
-- measures noise between passes and not the choice of cases. `is_identical` says that every case scored the
-- same each time; under greedy decoding that is no evidence of stability.
create view pass_statistics as
with passes as (
    select run_id, list(rate order by trial) as scores
    from pass_scores
    group by run_id
    having count(*) > 1
)

select
    runs.run_id,
    runs.run_name,
    spread.n_passes,
    spread.scores,
    spread.mean,
    spread.standard_deviation,
    spread.standard_error,
    if(runs.is_anytime, null, greatest(spread.ci_low, 0)) as ci_low,
    if(runs.is_anytime, null, least(spread.ci_high, 1)) as ci_high,
    runs.run_id not in (
        select varied.run_id from success_counts as varied
        where varied.n_varying > 0
    ) as is_identical,
    runs.temperature = 0 as is_greedy
from pass_spreads('passes') as spread
inner join runs on spread.run_id = runs.run_id
order by runs.run_name, runs.run_id;
