-- One row per run, removed ones too, since someone has seen their results. A search is the runs of one model
-- on any version of one suite, by one command or by many. `n_prompts` counts the prompts that it tried, and
-- `is_best` is true for the highest score among several prompts on the same cases, and for a run that takes
-- that prompt alone to more of the suite's cases.
-- Only a run that `compare` carried into a scratch lake has `prompts_tried`: the count in the real lake.
create view prompt_searches as
with tried as (
    select
        run.*,
        round(run_totals.rate, 10) as rate,
        regexp_replace(lake_suites.suite, '@v\d+$', '') as unversioned_suite,
        coalesce(run.prompt_sha256, 'default') as prompt_key,
        -- The arms of a patch evaluation are fixed by its plan, so none of them is picked.
        concat_ws(
            ' ', run.runner, coalesce(run.weights_sha256, run.model), run.adapter_sha256, run.dtype,
            run.quantization, if(run.arm is null, null, run.run_id)
        ) as model_key,
        left(md5(concat_ws(' ', model_key, unversioned_suite)), 12) as search_id
    from lake_runs as run
    left join lake_suites on run.suite_id = lake_suites.suite_id
    left join run_totals on run.run_id = run_totals.run_id and run.status = 'finished'
    union all by name
    -- A bundle leaves out removed runs, and records which prompts they tried.
    select search_id, prompt_key, case_list_sha256 from lake_purges
    where search_id is not null
),

placed as (
    select
        *,
        min(prompt_key) over same_cases <> max(prompt_key) over same_cases as has_rivals,
        has_rivals and rate = max(rate) over same_cases and rate > min(rate) over same_cases as has_won
    from tried
    window same_cases as (partition by search_id, case_list_sha256)
)

select
    run_id,
    search_id,
    model_key,
    prompt_key,
    unversioned_suite,
    sweep_id,
    sweep_size,
    is_anytime,
    greatest(count(distinct prompt_key) over (partition by search_id), prompts_tried) as n_prompts,
    prompts_tried is null
    and coalesce(if(has_rivals, has_won, bool_or(has_won) over (partition by search_id, prompt_key)), false)
        as is_best
from placed
qualify run_id is not null;
