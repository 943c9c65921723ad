-- One row per run. `n` counts cases, and `rate` is the mean of their mean scores, with its 95% Wilson
-- interval. Where cases have families the interval is on `n` over `design_effect`; `family_ci_*` repeats it.
-- A run made with `--until-decided` has an anytime-valid interval instead, and none in other views.
-- `n_correct` is NULL with trials or partial credit, and a run that is not finished has no rate.
-- The counts from `n_outputs` on count outputs: one for each case and trial.
create view run_scores as
with scored as (
    select
        run.run_name,
        run.model,
        run.suite,
        run.n,
        run.marks,
        run.created_at,
        run.suite_id,
        run.run_id,
        run_totals.* exclude (run_id),
        anytime_rates.ci_low as anytime_low,
        anytime_rates.ci_high as anytime_high
    from runs as run
    left join run_totals on run.run_id = run_totals.run_id and run.status = 'finished'
    left join anytime_rates on run_totals.run_id = anytime_rates.run_id
)

select
    run_name,
    model,
    suite,
    n,
    case when is_binary and trials = 1 then n_correct_outputs end as n_correct,
    rate,
    coalesce(anytime_low, wilson_low(rate * effective_n, effective_n)) as ci_low,
    coalesce(anytime_high, wilson_high(rate * effective_n, effective_n)) as ci_high,
    marks,
    n_families,
    design_effect,
    case when n_families is not null then ci_low end as family_ci_low,
    case when n_families is not null then ci_high end as family_ci_high,
    n_outputs,
    n_parsed,
    n_valid,
    n_truncated,
    n_missing,
    n_infrastructure,
    n_generation,
    n_correct_on_failure,
    n_no_action,
    n_false_actions,
    n_false_actions / nullif(n_no_action, 0) as false_action_rate,
    suite_id,
    run_id
from scored
order by created_at, run_id;
