-- One row per finished run of BFCL's single-turn cases: the figures of `bfcl_figures` side by side.
-- The interval is that of `average`. `is_sample` says that some category was run only in part.
create view bfcl_scores as
with coverage as (
    select
        run_id,
        run_name,
        version,
        sum(n)::bigint as n,
        count(rate) as n_categories,
        bool_or(n between 1 and suite_n - 1) as is_sample,
        sum(n_correct_on_failure)::bigint as n_correct_on_failure
    from scenario_rates
    where benchmark = 'bfcl'
    group by run_id, run_name, version
),

wide as (
    select
        run_id,
        max(rate) filter (where figure = 'average') as average,
        max(ci_low) filter (where figure = 'average') as ci_low,
        max(ci_high) filter (where figure = 'average') as ci_high,
        max(rate) filter (where figure = 'non_live') as non_live,
        max(rate) filter (where figure = 'live') as live,
        max(rate) filter (where figure = 'simple') as simple,
        max(rate) filter (where figure = 'irrelevance') as irrelevance
    from bfcl_figures
    group by run_id
)

select
    coverage.run_name,
    coverage.version,
    coverage.n,
    coverage.n_categories,
    coverage.is_sample,
    wide.average,
    wide.ci_low,
    wide.ci_high,
    wide.non_live,
    wide.live,
    wide.simple,
    wide.irrelevance,
    coverage.n_correct_on_failure,
    coverage.run_id
from coverage
left join wide on coverage.run_id = wide.run_id
order by coverage.run_name, coverage.run_id;
