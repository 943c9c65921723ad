-- At most one row: what a comparison of two single runs leaves out, where both record a training seed.
create macro seed_warning(baseline_id, candidate_id) as table
    select
        if(
            a.recipe_sha256 = b.recipe_sha256,
            'These are two seeds of one recipe. The result is about these two models alone, and cannot show '
            || 'that one way of training is better.',
            'Each side is one training seed, so the result covers these two models and not their recipes: '
            || 'other seeds could reverse it.'
        ) || ' To compare recipes, give several seeds a side, as a-1,a-2,a-3.' as statement
    from lake_runs as a
    inner join lake_runs as b on a.recipe_sha256 <> b.recipe_sha256 or a.training_seed <> b.training_seed
    where a.run_id = baseline_id and b.run_id = candidate_id;
