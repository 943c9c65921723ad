-- The first rows of `gate_cases` that the candidate does worse on, starting with those of one slice, each
-- with the worst output of the candidate's runs. What the disclosure level keeps private is NULL.
create macro gate_broken_cases(suite, case_ids, baseline, candidate, run_ids, dimension, slice, most) as table
    with worst_outputs as (
        select
            verdict.case_id,
            first(
                concat_ws(' ', reply.output, reply.tool_calls)
                order by verdict.score, verdict.run_id, verdict.trial
            ) as output
        from stored_verdicts as verdict
        inner join stored_outputs as reply
            on
                verdict.run_id = reply.run_id
                and verdict.case_id = reply.case_id
                and verdict.trial = reply.trial
        where list_contains(run_ids::varchar[], verdict.run_id)
        group by verdict.case_id
    )

    select
        broken.case_id,
        broken.messages,
        broken.target,
        worst_outputs.output
    from gate_cases(suite, case_ids, baseline, candidate) as broken
    left join worst_outputs on broken.case_id = worst_outputs.case_id
    where broken.difference < 0
    order by
        list_contains(broken.slices, { 'name': dimension::varchar, 'value': slice::varchar }) desc,
        broken.difference asc,
        broken.case_id asc
    limit most;
