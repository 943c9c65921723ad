-- One row per patch evaluation and gold field of its target suite: how many of the `n` cases with that
-- field each arm got wrong. An output that does not parse has every field wrong.
create view patch_fields as
with results as (
    select
        patch_arms.patch,
        patch_arms.version,
        patch_arms.evaluation_id,
        patch_arms.arm,
        unnest(stored_verdicts.fields) as result
    from patch_arms
    inner join stored_verdicts on patch_arms.run_id = stored_verdicts.run_id
    where patch_arms.role = 'target' and patch_arms.arm != 'rollback'
)

select
    patch,
    version,
    result['field'] as field,
    count(*) filter (where arm = 'base') as n,
    count(*) filter (where arm = 'base' and not result['is_correct']) as base_wrong,
    count(*) filter (where arm = 'control' and not result['is_correct']) as control_wrong,
    count(*) filter (where arm = 'patched' and not result['is_correct']) as patched_wrong,
    evaluation_id
from results
-- A made-up field has a value and no gold. A private suite keeps only gold fields, with no values.
where result['expected'] is not null or result['actual'] is null
group by patch, version, evaluation_id, result['field']
having count(distinct arm) = 3
order by patch, version, evaluation_id, field;
