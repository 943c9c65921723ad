-- One row per run that has not been removed: what was run, on what, and how. What is unknown is NULL.
-- `status` is finished, incomplete (its source never finished), damaged or forked; only a finished run has
-- figures. `marks` holds what a reader must know about the run, and is shown wherever the run appears.
create view runs as
select
    run.run_name,
    run.label,
    run.model,
    lake_suites.suite,
    run.n,
    run.trials,
    run.status,
    nullif(concat_ws(
        '; ',
        nullif(run.status, 'finished'),
        run.selection,
        counted(run_totals.n_infrastructure, 'infrastructure failure'),
        counted(run_totals.n_missing, 'missing output'),
        counted(run_totals.n_generation, 'failed generation'),
        counted(run_totals.n_truncated, 'truncated output'),
        case when run_totals.n_imported > 0 then 'imported verdicts' end,
        case when run.runner = 'endpoint' then 'identity unverified' end,
        case when run.has_name_clash then 'name shared with another run' end,
        nullif(array_to_string(run.caveats, '; '), '')
    ), '') as marks,
    run.problem,
    run.selection,
    run.runner,
    run.revision,
    run.weights_sha256,
    run.parameters,
    run.licence,
    run.adapter,
    run.adapter_sha256,
    run.tokenizer_sha256,
    run.chat_template_sha256,
    run.system_prompt_sha256,
    run.temperature,
    run.max_new_tokens,
    run.engine,
    run.device,
    run.dtype,
    run.quantization,
    run.host,
    run.scorer,
    run.scorer_version,
    run.scorer_sha256,
    run.scorer_definition,
    run.scorer_options,
    run.arm,
    run.invocation,
    run.created_at,
    run.suite_sha256,
    run.case_list_sha256,
    run.suite_id,
    run.run_id
from lake_runs as run
left join lake_suites on run.suite_id = lake_suites.suite_id
left join run_totals on run.run_id = run_totals.run_id
where run.status != 'removed'
order by run.created_at, run.run_id;
