-- One row per declared case and trial of a run: the case, the output and the verdict side by side.
create macro run_rows(chosen_id) as table
    select
        verdict.case_id,
        verdict.trial,
        stored_cases.messages,
        stored_cases.target,
        stored_outputs.output,
        verdict.answer,
        verdict.score,
        verdict.correct,
        verdict.failure,
        verdict.detail,
        stored_outputs.tool_calls,
        stored_outputs.error,
        verdict.family,
        verdict.scenario,
        stored_cases.tags
    from stored_verdicts as verdict
    inner join lake_runs on verdict.run_id = lake_runs.run_id
    left join
        stored_cases
        on lake_runs.suite_id = stored_cases.suite_id and verdict.case_id = stored_cases.case_id
    left join stored_outputs
        on
            verdict.run_id = stored_outputs.run_id
            and verdict.case_id = stored_outputs.case_id
            and verdict.trial = stored_outputs.trial
    where verdict.run_id = chosen_id
    order by verdict.case_id, verdict.trial;
