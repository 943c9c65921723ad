-- One row per finished BFCL run and category of its suite. `category` has v4's name in both versions, and
-- `scenario` the suite's own. A category that was not run has `n` 0 and no rate. `n_correct_on_failure`
-- counts the passes whose generation failed or was cut off, which BFCL's rules allow.
-- `is_in_average` marks the ten categories of the average.
create view bfcl_categories as
with named as (
    select
        *,
        case
            when scenario = 'simple' then 'simple_python'
            when scenario in ('java', 'javascript') then 'simple_' || scenario
            else scenario
        end as category
    from scenario_rates
    where benchmark is distinct from 'unhappy'
)

select
    named.run_name,
    named.version,
    named.category,
    named.scenario,
    named.n,
    named.suite_n,
    named.n_correct,
    named.rate,
    named.ci_low,
    named.ci_high,
    named.n_correct_on_failure,
    formula.figure is not null as is_in_average,
    named.run_id
from named
left join bfcl_formulas as formula
    on named.version = formula.version and named.category = formula.category and formula.figure = 'average'
order by
    named.run_name,
    named.run_id,
    named.category like 'live%',
    named.category not like '%simple%',
    named.category like '%relevance',
    named.category;
