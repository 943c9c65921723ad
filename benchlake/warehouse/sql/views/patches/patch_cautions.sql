-- One row per patch evaluation that has a state, and caution: significance, control, rollback and
-- regression-rate. A caution that `is_raised` and `is_binding` turns IMPROVED_ON_SCOPE into EXPERIMENTAL.
-- What the regression suite cannot rule out is always raised, unless it is within a rate that the plan set.
create view patch_cautions as
with findings as (
    select
        evaluation_id,
        patch,
        version,
        binding,
        max_regression_rate,
        unnest([
            {
                'step': 1,
                'caution': 'significance',
                'is_raised': net_gain <= 0 or coalesce(p_value, 1) >= 0.05,
                'finding': case
                    when net_gain <= 0 then 'There is no gain to test.'
                    when p_value < 0.05 then printf('The gain is significant (p = %.2g, %s).', p_value, method)
                    else printf('The gain is not significant (p = %.2g, %s): it could be chance.', p_value, method)
                end
            },
            {
                'step': 2,
                'caution': 'control',
                'is_raised': control_correct >= patched_correct,
                'finding': printf(
                    case
                        when control_correct >= patched_correct
                            then 'The prompt-only control does as well or better, %d of %d against the patch''s %d: '
                            || 'worked examples in the prompt would do, with no adapter.'
                        when control_p_value < 0.05
                            then 'The prompt-only control does worse, %d of %d against the patch''s %d.'
                        else 'The prompt-only control is close behind, %d of %d against the patch''s %d, '
                        || 'and the difference is not significant.'
                    end, control_correct, n, patched_correct
                )
            },
            {
                'step': 3,
                'caution': 'rollback',
                'is_raised': rollback_different > 0,
                'finding': if(
                    rollback_different = 0,
                    printf('With the adapter disabled, all %d outputs are identical to the base''s.', n + regression_n),
                    printf(
                        'With the adapter disabled, %d of %d outputs differ from the base''s. Likely cause: %s.',
                        rollback_different,
                        n + regression_n,
                        coalesce(
                            rollback_risk,
                            'arithmetic that does not repeat exactly on this device, since nothing in the '
                            || 'adapter''s configuration alters the base'
                        )
                    )
                )
            },
            {
                'step': 4,
                'caution': 'regression-rate',
                'is_raised': coalesce(100 * regression_bound > max_regression_rate, true),
                'finding': if(
                    regression_base_correct = 0,
                    printf('The base passes none of the %d regression cases, so they rule out nothing.', regression_n),
                    printf(
                        'The base passes %d of %d regression cases, and only those can regress: %d of %d is '
                        || 'compatible with a regression rate of up to %.1f%% (Wilson 95%%).',
                        regression_base_correct,
                        regression_n,
                        introduced,
                        regression_base_correct,
                        100 * regression_bound
                    )
                )
            }
        ]) as item
    from patch_counts
    where withheld is null
)

select
    patch,
    version,
    item['caution'] as caution,
    item['is_raised'] as is_raised,
    if(
        item['caution'] = 'regression-rate',
        max_regression_rate is not null,
        list_contains(binding, item['caution'])
    ) as is_binding,
    item['finding'] as finding,
    evaluation_id
from findings
order by patch, version, evaluation_id, item['step'];
