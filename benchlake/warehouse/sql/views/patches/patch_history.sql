-- One row per record of a patch evaluation, in the order of its chain: declare, state, package or verify.
-- `state` is the one on record at that step. A verification `is_reproduced` where the base and patched
-- arms, generated afresh, gave the first verdict on every held-out and regression case.
create view patch_history as
with repeats as (
    select
        original.evaluation_id,
        event.attempt,
        2 * count(*) as n_verdicts,
        count(*) filter (where original.is_base_correct is distinct from again.is_base_correct)
        + count(*) filter (where original.is_patched_correct is distinct from again.is_patched_correct)
            as verdicts_changed,
        count(*) filter (where original.base_digest is distinct from again.base_digest)
        + count(*) filter (where original.patched_digest is distinct from again.patched_digest)
            as outputs_changed,
        sum(again.n_infrastructure) as n_failed
    from lake_patch_events as event
    inner join patch_cases as original
        on event.evaluation_id = original.evaluation_id and original.attempt = 0
    left join patch_cases as again
        on
            original.evaluation_id = again.evaluation_id
            and event.attempt = again.attempt
            and original.suite_id = again.suite_id
            and original.case_id = again.case_id
    where event.attempt > 0 and original.role != 'examples'
    group by original.evaluation_id, event.attempt
)

select
    lake_plans.patch,
    lake_plans.version,
    event.step,
    event.action,
    event.state,
    event.operator,
    event.rights_check,
    event.regression_check,
    repeats.verdicts_changed = 0 and repeats.n_failed = 0 as is_reproduced,
    repeats.n_verdicts,
    repeats.verdicts_changed,
    repeats.outputs_changed,
    event.manifest_sha256,
    event.recorded_at,
    event.record_sha256,
    event.evaluation_id
from lake_patch_events as event
inner join lake_plans on event.evaluation_id = lake_plans.evaluation_id
left join repeats on event.evaluation_id = repeats.evaluation_id and event.attempt = repeats.attempt
order by lake_plans.patch, lake_plans.version, event.evaluation_id, event.step;
