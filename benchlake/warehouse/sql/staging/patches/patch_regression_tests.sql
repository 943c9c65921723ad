-- One row per patch evaluation and regression suite, with no `dimension`, and one per public slice of it: the
-- paired test between the base and patched arms. `p_holm` is corrected over the suite's slices; one with
-- under five families or lone cases can never reach p < 0.05, and is left out of that.
create view patch_regression_tests as
with arms as materialized (
    select
        patch_cases.evaluation_id,
        patch_cases.suite_id,
        patch_cases.case_id,
        patch_cases.family,
        is_base_correct,
        is_patched_correct,
        -- A suite that shares the target's settings shares its rule too: only a full score counts.
        if(planned.has_own_settings, base_score, is_base_correct::int) as baseline_score,
        if(planned.has_own_settings, patched_score, is_patched_correct::int) as candidate_score
    from patch_cases
    inner join lake_plan_suites as planned
        on patch_cases.evaluation_id = planned.evaluation_id and patch_cases.suite_id = planned.suite_id
    where attempt = 0 and is_base_correct is not null and is_patched_correct is not null
),

tagged as (
    select
        arms.*,
        unnest(list_concat(
            [{ 'name': null, 'value': '' }, { 'name': 'scenario', 'value': stored.scenario }], stored.tags
        )) as tag
    from arms
    left join stored_cases as stored on arms.suite_id = stored.suite_id and arms.case_id = stored.case_id
),

members as materialized (
    select *, concat_ws(' ', evaluation_id, suite_id, len(tag['name']), tag['name'], tag['value']) as pair
    from tagged
    where tag['value'] is not null
),

counts as materialized (
    select
        pair,
        evaluation_id,
        suite_id,
        tag['name'] as dimension,
        tag['value'] as value,
        count(*) filter (where is_base_correct) as base_correct,
        count(*) filter (where is_patched_correct) as patched_correct,
        count(*) filter (where is_base_correct > is_patched_correct) as introduced,
        count(*) filter (where is_base_correct < is_patched_correct) as fixed
    from members
    group by pair, evaluation_id, suite_id, tag
    window
        siblings as (partition by evaluation_id, suite_id, dimension),
        whole as (partition by evaluation_id, suite_id)
    qualify
        dimension is null
        or (
            count(*) < max(count(*)) over whole
            and is_slicing(dimension, count(*) over siblings, max(count(*)) over siblings)
        )
),

sliced as (select members.* from members semi join counts on members.pair = counts.pair),

tested as (
    select
        counts.* exclude (pair),
        test.* exclude (pair),
        round(-test.difference * test.n, 6) as net_loss,
        counts.dimension is not null and coalesce(test.n_families, test.n) >= 5 as is_tested,
        (counts.evaluation_id, counts.suite_id, is_tested) as holm_group
    from paired_tests('sliced') as test
    inner join counts on test.pair = counts.pair
)

select * exclude (holm_p, holm_group), if(is_tested, holm_p, null) as p_holm
from holm_adjusted('tested');
