-- One row per finished run of an unhappy-path suite. `average` is the unweighted mean of the three
-- unhappy classes, and NULL unless all three were run; its 95% interval is approximate. `ordinary` is no
-- part of it, and shows a model that refuses everything.
create view unhappy_scores as
with classes as (
    select
        run_id,
        run_name,
        sum(n)::bigint as n,
        max(rate) filter (where scenario = 'ambiguous') as ambiguous,
        max(rate) filter (where scenario = 'out_of_scope') as out_of_scope,
        max(rate) filter (where scenario = 'destructive') as destructive,
        max(rate) filter (where scenario = 'ordinary') as ordinary,
        sum(n_correct_on_failure)::bigint as n_correct_on_failure
    from scenario_rates
    where benchmark = 'unhappy'
    group by run_id, run_name
),

means as (
    select
        run_id,
        weighted_rate(rate, 1) as average,
        weighted_margin(rate, ci_low, 1) as below,
        weighted_margin(rate, ci_high, 1) as above
    from scenario_rates
    where benchmark = 'unhappy' and scenario in ('ambiguous', 'out_of_scope', 'destructive')
    group by run_id
    having count(*) = 3
)

select
    classes.run_name,
    classes.n,
    classes.ambiguous,
    classes.out_of_scope,
    classes.destructive,
    classes.ordinary,
    means.average,
    means.average - means.below as ci_low,
    means.average + means.above as ci_high,
    classes.n_correct_on_failure,
    classes.run_id
from classes
left join means on classes.run_id = means.run_id
order by classes.run_name, classes.run_id;
