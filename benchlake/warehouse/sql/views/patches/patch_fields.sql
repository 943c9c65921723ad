-- One row per patch evaluation and gold field of its target suite: how many of the `n` cases with that
-- field each arm got wrong. An output that does not parse has every field wrong.
create view patch_fields as
select
    patch_arms.patch,
    patch_arms.version,
    field_errors.field,
    min(field_errors.n) as n,
    min(field_errors.n_wrong) filter (where patch_arms.arm = 'base') as base_wrong,
    min(field_errors.n_wrong) filter (where patch_arms.arm = 'control') as control_wrong,
    min(field_errors.n_wrong) filter (where patch_arms.arm = 'patched') as patched_wrong,
    patch_arms.evaluation_id
from patch_arms
inner join field_errors on patch_arms.run_id = field_errors.run_id
where patch_arms.role = 'target' and patch_arms.arm != 'rollback'
group by patch_arms.patch, patch_arms.version, patch_arms.evaluation_id, field_errors.field
-- A field that not every arm has is one that a model made up.
having count(*) = 3
order by patch_arms.patch, patch_arms.version, patch_arms.evaluation_id, field_errors.field;
