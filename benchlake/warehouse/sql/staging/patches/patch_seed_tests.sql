-- One row per patch evaluation with further seeds: the test of `group_comparison` between the base and all of
-- its seeds on the target suite. As in the other arms, only a full score counts.
create view patch_seed_tests as
with arms as materialized (
    select
        patch_runs.evaluation_id as pair,
        patch_runs.arm as run,
        patch_runs.arm <> 'base' as is_candidate,
        false as is_trained,
        verdict.case_id,
        verdict.family,
        verdict.correct::int as score
    from patch_runs
    inner join stored_verdicts as verdict on patch_runs.run_id = verdict.run_id
    where
        patch_runs.attempt = 0
        and patch_runs.role = 'target'
        and patch_runs.arm not in ('control', 'rollback')
        and patch_runs.evaluation_id in (
            select seeded.evaluation_id from patch_runs as seeded
            where starts_with(seeded.arm, 'seed-')
        )
)

select pair as evaluation_id, candidate_seeds as n_seeds, * from group_tests('arms');
