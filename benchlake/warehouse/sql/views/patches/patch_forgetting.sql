-- One row per patch evaluation and regression suite that both arms have run: the base and patched scores,
-- their difference with the 95% interval and test of `comparison`, and the `outcome`: kept, in doubt or lost.
-- `max_drop_pp` is NULL for a suite whose regressions are counted one by one against `allowance`.
create view patch_forgetting as
select
    lake_plans.patch,
    lake_plans.version,
    result.suite,
    result.outcome,
    'It ' || result.clause || '.' as finding,
    result.n,
    result.base_correct,
    result.patched_correct,
    result.baseline_rate as base_rate,
    result.candidate_rate as patched_rate,
    result.difference,
    result.ci_low,
    result.ci_high,
    result.p_value,
    result.introduced,
    result.fixed,
    result.allowance,
    result.max_drop_pp,
    result.max_new_tokens,
    result.suite_sha256,
    result.suite_id,
    result.evaluation_id
from patch_suite_results as result
inner join lake_plans on result.evaluation_id = lake_plans.evaluation_id
order by lake_plans.patch, lake_plans.version, result.evaluation_id, result.suite;
