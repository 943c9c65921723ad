-- One row per row of `run_categories` whose run has other seeds: their ids, its own included, and their mean
-- rate. Seeds share a label, a recipe, the cases and the settings. Of a seed's runs, the newest counts.
create view board_seeds as
with newest as (
    select
        category.run_id,
        category.component,
        category.category,
        category.rate,
        run.training_seed,
        (
            run.label, run.recipe_sha256, run.suite_id, run.case_list_sha256, run.trials,
            run.scorer, run.scorer_version, run.scorer_sha256, named_value(run.scorer_options, 'metric'),
            run.system_prompt_sha256, run.temperature, run.max_new_tokens, run.dtype, run.quantization,
            category.component, category.category
        ) as shared
    from lake_runs as run
    inner join run_categories as category on run.run_id = category.run_id
    where run.training_seed is not null
    qualify row_number() over (
        partition by shared, run.training_seed order by run.created_at desc, run.run_id asc
    ) = 1
)

select
    run_id,
    component,
    category,
    list(run_id) over peers as seed_run_ids,
    list_avg(list(rate) over peers) as rate
from newest
window
    peers as (
        partition by shared order by training_seed rows between unbounded preceding and unbounded following
    )
qualify len(seed_run_ids) > 1;
