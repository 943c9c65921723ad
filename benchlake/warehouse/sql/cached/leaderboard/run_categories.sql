-- One row per run and category that a leaderboard averages, with the category's `share` of its benchmark.
-- BFCL has ten categories and the unhappy paths three. The two domains of tau-bench are separate runs, each
-- a `part` of the benchmark. Any other suite is one whole category. `scenario` is NULL for a whole run.
create view run_categories as
with usable as (
    select
        runs.run_id,
        runs.suite,
        runs.n,
        suites.benchmark,
        named_value(suites.details, 'domain') as domain,
        run_totals.rate
    from runs
    inner join suites on runs.suite_id = suites.suite_id
    inner join run_totals on runs.run_id = run_totals.run_id
    where runs.run_id in (select board_candidates.run_id from board_candidates)
)

select run_id, suite as component, '' as part, null as category, null as scenario, n, rate, 1e0 as share
from usable
where suite not in ('bfcl', 'tau', 'unhappy')
union all
select
    run_id, 'tau' as component, domain as part, domain as category, null as scenario, n, rate, 1 / 2 as share
from usable
where benchmark = 'tau' and domain in ('airline', 'retail')
union all
select run_id, 'bfcl' as component, '' as part, category, scenario, n, rate, 1 / 10 as share
from bfcl_categories
where
    is_in_average and n > 0 and run_id in (
        select usable.run_id from usable
        where usable.benchmark = 'bfcl'
    )
union all
select run_id, 'unhappy' as component, '' as part, scenario as category, scenario, n, rate, 1 / 3 as share
from scenario_totals
where
    scenario in ('ambiguous', 'out_of_scope', 'destructive')
    and run_id in (
        select usable.run_id from usable
        where usable.benchmark = 'unhappy'
    );
