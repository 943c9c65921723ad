-- One row per case that two comparable runs share. Within a suite cases pair by id. Across suites they
-- pair by content, and repeated content pairs in order of id.
create macro paired_cases(baseline, candidate, overlap) as table
    with sides as materialized (select * from compared_runs(baseline, candidate, overlap)),

    contents as (
        select suite_id, case_id, case_content(stored_cases) as content_sha256
        from stored_cases
        where suite_id in (
            select unnest([sides.baseline_suite_id, sides.candidate_suite_id]) from sides
            where not sides.is_same_suite
        )
    ),

    scored as materialized (
        select
            case_scores.run_id,
            case_scores.case_id,
            case_scores.family,
            case_scores.scenario,
            case_scores.score,
            if(sides.is_same_suite, case_scores.case_id, contents.content_sha256) as pairing_key,
            row_number() over (
                partition by case_scores.run_id, pairing_key order by case_scores.case_id
            ) as occurrence
        from case_scores
        inner join sides on case_scores.run_id in (sides.baseline_id, sides.candidate_id)
        left join contents
            on
                case_scores.case_id = contents.case_id
                and contents.suite_id
                = if(
                    case_scores.run_id = sides.baseline_id, sides.baseline_suite_id, sides.candidate_suite_id
                )
        where case_scores.run_id in (select unnest([two.baseline_id, two.candidate_id]) from sides as two)
    )

    select
        a.case_id,
        b.case_id as candidate_case_id,
        coalesce(a.family, b.family) as family,
        coalesce(a.scenario, b.scenario) as scenario,
        a.score as baseline_score,
        b.score as candidate_score,
        sides.family_sizes,
        sides.trials = 1 and bool_and(a.score in (0, 1) and b.score in (0, 1)) over () as is_right_or_wrong
    from scored as a
    inner join scored as b on a.pairing_key = b.pairing_key and a.occurrence = b.occurrence
    inner join sides on a.run_id = sides.baseline_id and b.run_id = sides.candidate_id;
