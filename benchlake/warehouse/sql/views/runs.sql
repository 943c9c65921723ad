-- One row per run that has not been removed: what was run, on what, and how. What is unknown is NULL.
-- `status` is finished, incomplete (its source never finished), damaged or forked; only a finished run has
-- figures. `marks` holds what a reader must know about the run, and is shown wherever the run appears.
-- `is_anytime` marks a run made with `--until-decided`, whose intervals are anytime-valid.
create view runs as
select
    run_name,
    label,
    model,
    suite,
    n,
    trials,
    status,
    marks,
    problem,
    selection,
    is_anytime,
    runner,
    revision,
    weights_sha256,
    parameters,
    licence,
    adapter,
    adapter_sha256,
    tokenizer_sha256,
    chat_template_sha256,
    system_prompt_sha256,
    temperature,
    max_new_tokens,
    engine,
    device,
    dtype,
    quantization,
    host,
    scorer,
    scorer_version,
    scorer_sha256,
    scorer_definition,
    scorer_options,
    arm,
    invocation,
    created_at,
    suite_sha256,
    case_list_sha256,
    suite_id,
    run_id
from present_runs
order by created_at, run_id;
