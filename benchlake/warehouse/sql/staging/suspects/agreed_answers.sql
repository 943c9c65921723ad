-- One row per case of a latest suite on which at least two runs, and three in four of those that answered
-- it, give the same wrong answer. Copies of a run count once: a rollback, the parent of a continued run,
-- or the same weights given the same prompt again with no sampling, as in `patch verify`.
create view agreed_answers as
with voters as materialized (
    select run.run_id, run.suite_id, run.trials, run.label
    from lake_runs as run
    inner join lake_suites on run.suite_id = lake_suites.suite_id
    where
        run.status = 'finished' and lake_suites.is_latest and run.arm is distinct from 'rollback'
        and run.run_id not in (
            select child.parent_id from lake_runs as child
            where child.parent_id is not null and child.status = 'finished'
        )
    qualify row_number() over (
        partition by
            run.suite_id, run.case_list_sha256, nullif(run.arm, 'base'), run.scorer_options,
            if(run.temperature > 0, run.run_id, coalesce(run.weights_sha256, run.run_id)),
            run.adapter_sha256, run.dtype, run.quantization, run.system_prompt_sha256, run.prompt_sha256
        order by run.created_at desc, run.run_id asc
    ) = 1
),

answered as not materialized (
    select
        voters.*,
        verdict.* exclude (run_id)
    from stored_verdicts as verdict
    inner join voters on verdict.run_id = voters.run_id
    where
        verdict.fault is null and verdict.score is not null
        and not verdict.is_truncated and verdict.is_parsed is distinct from false
),

mostly_wrong as materialized (
    select suite_id, case_id, count(distinct run_id) as n_runs
    from answered
    group by suite_id, case_id
    having round(sum((not correct)::integer / trials), 6) >= greatest(2, 0.75 * n_runs)
),

-- Two spellings of one JSON object or call agree where their wrong fields do.
wrong as (
    select
        answered.suite_id,
        answered.case_id,
        answered.label,
        answered.trials,
        mostly_wrong.n_runs,
        coalesce(
            answered.answer,
            nullif(array_to_string(list_sort(list_transform(
                list_filter(answered.fields, lambda item: not item['is_correct']),
                lambda item: item['field'] || ' = ' || item['actual']
            )), ', '), ''),
            nullif(trim(concat(stored_outputs.output, stored_outputs.tool_calls), E' \t\r\n'), '')
        ) as answer
    from answered
    inner join mostly_wrong
        on answered.suite_id = mostly_wrong.suite_id and answered.case_id = mostly_wrong.case_id
    inner join stored_outputs
        on
            answered.run_id = stored_outputs.run_id
            and answered.case_id = stored_outputs.case_id
            and answered.trial = stored_outputs.trial
    where not answered.correct
)

select
    suite_id,
    case_id,
    min(answer) as answer,
    floor(round(sum(1 / trials), 6))::bigint as n_agreeing,
    n_runs,
    count(distinct label) as n_models
from wrong
where answer is not null
group by suite_id, case_id, n_runs, rtrim(lower(wrong.answer), '.')
having round(sum(1 / trials), 6) >= greatest(2, 0.75 * n_runs);
