-- One row per patch evaluation, regression suite and public slice of it (a scenario, such as a task of an
-- lm-eval group, or a tag), the clearest loss first. `p_holm` is corrected over the suite's slices, and is
-- NULL for one that is too small to test.
create view patch_slices as
select
    lake_plans.patch,
    lake_plans.version,
    planned.suite,
    test.dimension,
    test.value,
    test.n,
    test.baseline_rate as base_rate,
    test.candidate_rate as patched_rate,
    test.difference,
    test.ci_low,
    test.ci_high,
    test.p_holm,
    coalesce(test.p_holm < 0.05 and test.difference < 0, false) as is_worse,
    test.introduced,
    test.fixed,
    test.evaluation_id
from patch_regression_tests as test
inner join lake_plan_suites as planned
    on test.evaluation_id = planned.evaluation_id and test.suite_id = planned.suite_id
inner join lake_plans on test.evaluation_id = lake_plans.evaluation_id
where test.dimension is not null
order by
    lake_plans.patch, lake_plans.version, test.evaluation_id, planned.suite,
    test.difference >= 0, test.p_value, test.difference, test.dimension, test.value;
