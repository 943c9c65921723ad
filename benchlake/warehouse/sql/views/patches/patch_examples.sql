-- One row per case that a patch's page may show, up to 10 of each `kind` and suite: a validation case, a
-- regression that was introduced, or a regression case whose rollback differs. `output` is the patched
-- model's, or the rollback's. The target's held-out cases never appear, nor any sealed case. At the level
-- `outputs`, `messages` and `target` are NULL.
create view patch_examples as
with listed as (
    select
        *,
        unnest([
            if(role = 'examples' and patched_digest is not null, 'validation', null),
            if(role = 'regression' and is_base_correct and not is_patched_correct, 'regression', null),
            if(role = 'regression' and base_digest != rollback_digest, 'rollback', null)
        ]) as kind
    from patch_cases
    where attempt = 0
)

select
    listed.patch,
    listed.version,
    listed.kind,
    listed.case_id,
    stored_cases.messages,
    stored_cases.target,
    listed.base_output,
    listed.is_base_correct,
    if(listed.kind = 'rollback', listed.rollback_output, listed.patched_output) as output,
    if(listed.kind = 'rollback', null, listed.is_patched_correct) as is_correct,
    listed.evaluation_id,
    lake_suites.suite
from listed
inner join stored_cases on listed.suite_id = stored_cases.suite_id and listed.case_id = stored_cases.case_id
inner join lake_suites on listed.suite_id = lake_suites.suite_id
left join lake_plan_suites as planned
    on listed.evaluation_id = planned.evaluation_id and listed.suite_id = planned.suite_id
where listed.kind is not null and (lake_suites.disclosure != 'sealed' or stored_cases.messages is not null)
-- The first ids of a large suite would all be of one task.
qualify
    row_number() over (
        partition by listed.evaluation_id, listed.kind, listed.suite_id
        order by if(planned.max_drop_pp is null, listed.case_id, md5(listed.case_id))
    ) <= 10
order by listed.patch, listed.version, listed.evaluation_id, listed.kind, lake_suites.suite, listed.case_id;
