-- One row per case that a run did not always get right, with its first wrong output, the largest group first.
-- `grouping_name` is `failure`, `answer`, `scenario`, `family` or the name of a tag.
create macro failing_cases(chosen_id, grouping_name) as table
    with failing as (
        select
            wrong.*,
            coalesce(
                case grouping_name
                    when 'failure' then wrong.failure
                    when 'answer' then concat_ws(' → ', wrong.gold, coalesce(wrong.answer, wrong.failure))
                    when 'scenario' then wrong.scenario
                    when 'family' then wrong.family
                    else named_value(wrong.tags, grouping_name)
                end,
                '(none)'
            ) as group_name
        from (
            select rows_of_run.*, verdict.gold
            from run_rows(chosen_id) as rows_of_run
            inner join stored_verdicts as verdict
                on
                    rows_of_run.case_id = verdict.case_id
                    and rows_of_run.trial = verdict.trial
                    and verdict.run_id = chosen_id
        ) as wrong
        where not wrong.correct and wrong.score is not null
        qualify row_number() over (partition by wrong.case_id order by wrong.trial) = 1
    )

    select
        group_name,
        count(*) over (partition by group_name) as n_in_group,
        case_id,
        trial,
        messages,
        target,
        coalesce(nullif(output, ''), tool_calls, error, output) as output,
        answer,
        failure,
        detail
    from failing
    order by n_in_group desc, group_name asc, case_id asc;
