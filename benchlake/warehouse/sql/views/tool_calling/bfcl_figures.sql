-- One row per finished BFCL run and summary figure: `average` (the unweighted mean of ten categories) and
-- the official `simple`, `non_live`, `live`, `irrelevance` (v4) and `multi_turn`, by the run's version.
-- A figure is NULL unless all its `categories` were run. In a sample, pooled categories keep the weights
-- that they have in the whole suite. The 95% interval is approximate.
create view bfcl_figures as
with scored as (
    select distinct
        run_id,
        run_name,
        version,
        category like 'multi_turn%' as is_multi_turn
    from bfcl_categories
),

parts as (
    select
        scored.run_id,
        scored.run_name,
        scored.version,
        formula.figure,
        formula.category,
        coalesce(formula.weight, part.suite_n) as weight,
        part.n,
        part.rate,
        part.ci_low,
        part.ci_high
    from scored
    inner join bfcl_formulas as formula
        on scored.version = formula.version and scored.is_multi_turn = (formula.figure = 'multi_turn')
    left join bfcl_categories as part on scored.run_id = part.run_id and formula.category = part.category
),

means as (
    select
        run_id,
        run_name,
        version,
        figure,
        weighted_rate(rate, weight) as mean,
        weighted_margin(rate, ci_low, weight) as below,
        weighted_margin(rate, ci_high, weight) as above,
        coalesce(sum(n), 0)::bigint as n,
        count(*) - count(rate) as n_categories_missing,
        list_sort(list(category)) as categories
    from parts
    group by run_id, run_name, version, figure
)

select
    run_name,
    version,
    figure,
    mean as rate,
    mean - below as ci_low,
    mean + above as ci_high,
    n,
    n_categories_missing,
    categories,
    run_id
from means
order by run_name, run_id, list_position(['average', 'non_live', 'live', 'simple', 'irrelevance'], figure);
