-- One row per patch evaluation, regression suite and family. A regression is `introduced` where the
-- base passed a case that the patched model fails, and `fixed` the other way round.
create view patch_regressions as
select
    patch,
    version,
    family,
    count(*) as n,
    count(*) filter (where is_base_correct) as base_correct,
    count(*) filter (where is_patched_correct) as patched_correct,
    count(*) filter (where is_base_correct and not is_patched_correct) as introduced,
    count(*) filter (where is_patched_correct and not is_base_correct) as fixed,
    evaluation_id,
    regression_suite as suite
from patch_cases
where attempt = 0 and role = 'regression' and is_base_correct is not null and is_patched_correct is not null
group by patch, version, evaluation_id, regression_suite, family
order by patch, version, evaluation_id, regression_suite, family;
