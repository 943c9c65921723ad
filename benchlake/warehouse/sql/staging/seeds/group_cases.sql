-- One row per run in the table that `members` names, from `group_runs`, and case that all of them have.
-- Cases pair as in `paired_cases`. `case_id` is the first run's id for the case, and `own_id` this run's.
create macro group_cases(members) as table
    with chosen as materialized (
        select *, count(distinct suite_sha256) over () = 1 as is_same_suite, count(*) over () as n_runs
        from query_table(members)
    ),

    contents as (
        select suite_id, case_id, case_content(stored_cases) as content_sha256
        from stored_cases
        where suite_id in (
            select chosen.suite_id from chosen
            where not chosen.is_same_suite
        )
    ),

    keyed as (
        select
            chosen.run_id,
            chosen.place,
            chosen.is_candidate,
            chosen.n_runs,
            chosen.is_trained,
            case_scores.case_id as own_id,
            case_scores.family as own_family,
            case_scores.scenario,
            case_scores.score,
            if(chosen.is_same_suite, case_scores.case_id, contents.content_sha256) as pairing_key,
            row_number() over (partition by chosen.run_id, pairing_key order by case_scores.case_id)
                as occurrence
        from case_scores
        inner join chosen on case_scores.run_id = chosen.run_id
        left join contents on chosen.suite_id = contents.suite_id and case_scores.case_id = contents.case_id
        where case_scores.run_id in (select wanted.run_id from chosen as wanted)
    )

    select
        run_id,
        is_candidate,
        is_trained,
        arg_min(own_id, place) over same_case as case_id,
        own_id,
        arg_min(own_family, place) over same_case as family,
        scenario,
        score
    from keyed
    where pairing_key is not null
    window same_case as (partition by pairing_key, occurrence)
    qualify count(*) over same_case = n_runs;
