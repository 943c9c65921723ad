-- One row per finished run of a BFCL or unhappy-path suite, and scenario of that suite. A scenario that
-- the run left out has no rate. `version` is BFCL's, and NULL for an unhappy-path suite.
create view scenario_rates as
with chosen as (
    select
        suite_id,
        benchmark,
        list_filter(details, lambda detail: detail['name'] = 'version')[1].value as version
    from lake_suites
    where
        benchmark in ('bfcl', 'unhappy')
        or list_contains(details, struct_pack(name := 'metric', value := 'bfcl_multi_turn'))
),

sizes as (
    select
        stored.suite_id,
        stored.scenario,
        count(*) as suite_n
    from stored_cases as stored
    inner join chosen on stored.suite_id = chosen.suite_id
    where stored.scenario is not null
    group by stored.suite_id, stored.scenario
)

select
    run.run_id,
    run.run_name,
    chosen.benchmark,
    chosen.version,
    sizes.scenario,
    coalesce(totals.n, 0) as n,
    sizes.suite_n,
    case when totals.n = totals.n_outputs then totals.n_correct_outputs end as n_correct,
    totals.rate,
    -- A NULL here leaves a run made with `--until-decided` without a fixed-sample interval.
    if(run.is_anytime, null, coalesce(scenario_effects.design_effect, 1)) as effect,
    wilson_low(totals.rate * totals.n / effect, totals.n / effect) as ci_low,
    wilson_high(totals.rate * totals.n / effect, totals.n / effect) as ci_high,
    totals.n_correct_on_failure
from lake_runs as run
inner join chosen on run.suite_id = chosen.suite_id
inner join sizes on run.suite_id = sizes.suite_id
left join scenario_totals as totals on run.run_id = totals.run_id and sizes.scenario = totals.scenario
left join scenario_effects
    on run.run_id = scenario_effects.run_id and sizes.scenario = scenario_effects.scenario
where run.status = 'finished';
