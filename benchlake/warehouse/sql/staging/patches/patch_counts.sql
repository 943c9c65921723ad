-- One row per patch evaluation: its plan, with the counts of cases that decide its state. `withheld` says
-- why there can be no state yet, and is NULL where there can.
create view patch_counts as
with tallies as (
    select
        evaluation_id,
        count(*) filter (where role = 'target') as n,
        count(*) filter (where role = 'target' and is_base_correct) as base_correct,
        count(*) filter (where role = 'target' and is_control_correct) as control_correct,
        count(*) filter (where role = 'target' and is_patched_correct) as patched_correct,
        count(*) filter (where role = 'regression') as regression_n,
        count(*) filter (where role = 'regression' and is_base_correct) as regression_base_correct,
        count(*) filter (where role = 'regression' and is_base_correct > is_patched_correct) as introduced,
        count(*) filter (where role = 'regression' and is_base_correct < is_patched_correct) as fixed,
        count(*) filter (where base_digest != rollback_digest) as rollback_different,
        sum(n_infrastructure)::bigint as n_failed
    from patch_cases
    where attempt = 0 and role != 'examples'
    group by evaluation_id
),

progress as (
    select
        lake_plans.evaluation_id,
        case
            when lake_plans.problem is not null then 'its records are not sound: ' || lake_plans.problem
            -- Base, patched and rollback on both suites, and the control on the target.
            when count(patch_runs.run_id) < 7
                then printf('only %d of its 7 runs are present and finished', count(patch_runs.run_id))
            when not bool_and(patch_runs.has_planned_scorer)
                then 'its runs were rescored by another version of a scorer than the plan declared'
        end as obstacle
    from lake_plans
    left join patch_runs
        on
            lake_plans.evaluation_id = patch_runs.evaluation_id
            and patch_runs.attempt = 0
            and patch_runs.role != 'examples'
    group by lake_plans.evaluation_id, lake_plans.problem
),

judged as (
    select
        progress.evaluation_id,
        coalesce(
            progress.obstacle, counted(tallies.n_failed, 'infrastructure failure') || ' must be retried'
        ) as withheld
    from progress
    left join tallies on progress.evaluation_id = tallies.evaluation_id
)

select
    lake_plans.*,  -- noqa: AM04
    judged.withheld,
    tallies.n,
    tallies.base_correct,
    tallies.control_correct,
    tallies.patched_correct,
    tallies.regression_n,
    tallies.regression_base_correct,
    tallies.introduced,
    tallies.fixed,
    tallies.rollback_different,
    tallies.patched_correct - tallies.base_correct as net_gain,
    tallies.introduced - tallies.fixed as net_drop,
    wilson_high(tallies.introduced, tallies.regression_base_correct) as regression_bound,
    over_base.n_families,
    over_base.method,
    over_base.p_value,
    over_base.family_caution,
    over_control.p_value as control_p_value
from lake_plans
inner join judged on lake_plans.evaluation_id = judged.evaluation_id
left join tallies on lake_plans.evaluation_id = tallies.evaluation_id and judged.withheld is null
left join patch_tests as over_base
    on tallies.evaluation_id = over_base.evaluation_id and over_base.rival = 'base'
left join patch_tests as over_control
    on tallies.evaluation_id = over_control.evaluation_id and over_control.rival = 'control';
