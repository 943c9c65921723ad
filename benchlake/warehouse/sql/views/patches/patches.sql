-- One row per patch version: an adapter's evaluation on a held-out split, with its evidence state, the
-- reason for it and the counts behind it. `state` is NULL while withheld. `patch_evaluations` has more.
create view patches as
select
    patch,
    version,
    state,
    reason,
    base_model,
    suite,
    n,
    base_correct,
    control_correct,
    patched_correct,
    net_gain,
    gain_pp,
    p_value,
    regression_n,
    regression_base_correct,
    introduced,
    fixed,
    net_drop,
    rollback_different,
    min_gain_pp,
    allowance,
    verified_by,
    n_uses,
    adapter_sha256,
    suite_sha256,
    plan_sha256,
    declared_at,
    evaluation_id
from patch_evaluations
where version is not null
order by patch, version, evaluation_id;
