-- One row per patch evaluation and rival (base or control): the test of `comparison` between that arm and
-- the patched one on the target suite, for all evaluations at once.
create view patch_tests as
with arms as (
    select
        { 'evaluation_id': evaluation_id, 'rival': unnest(['base', 'control']) } as pair,
        case_id,
        family,
        unnest([is_base_correct, is_control_correct])::int as baseline_score,
        is_patched_correct::int as candidate_score
    from patch_cases
    where attempt = 0 and role = 'target'
)

select pair['evaluation_id'] as evaluation_id, pair['rival'] as rival, * from paired_tests('arms');
