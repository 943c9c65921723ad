-- One row per case of a gate's check, from lists of ids and of each side's scores, which may come from a
-- file. Where the golds are labels, with five cases or more to each on average, the gold is a slice too.
create macro gate_cases(suite, case_ids, baseline, candidate) as table
    with scores as (
        select
            unnest(case_ids::varchar[]) as case_id,
            unnest(baseline::double[]) as baseline_score,
            unnest(candidate::double[]) as candidate_score
    )

    select
        scores.case_id,
        scores.baseline_score,
        scores.candidate_score,
        stored.family,
        stored.messages,
        stored.target,
        round(scores.candidate_score - scores.baseline_score, 12) as difference,
        if(
            5 * count(distinct stored.target) over () <= count(*) over (),
            regexp_replace(stored.target, '^"(.*)"$', '\1'),
            null
        ) as gold_label,
        list_concat(
            [{ 'name': 'scenario', 'value': stored.scenario }],
            stored.tags,
            [{ 'name': 'gold answer', 'value': gold_label }]
        ) as slices
    from scores
    inner join stored_cases as stored on scores.case_id = stored.case_id
    where stored.suite_id = suite;
