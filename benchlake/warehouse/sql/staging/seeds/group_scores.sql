-- One row per row of the table that `shared` names, from `group_cases`, as `group_tests` reads it: the score
-- in a metric, such that a run's mean is its value. F1 is no mean over cases, so there a case scores one
-- run's F1 plus its share of the difference from that run. A metric of another kind gives no rows.
create macro group_scores(shared, wanted) as table
    with own_parts as materialized (
        select
            f1_parts.* exclude (case_id, family),
            paired.case_id,
            paired.family
        from query_table(shared) as paired
        inner join f1_parts on paired.run_id = f1_parts.run_id and paired.own_id = f1_parts.case_id
        where f1_parts.metric = wanted and wanted <> 'accuracy'
    ),

    others as (select distinct run_id from own_parts),

    against_one as materialized (
        select *, run_id as pair, true as is_candidate from own_parts
        union all by name
        select own_parts.*, others.run_id as pair, false as is_candidate
        from own_parts
        cross join others
        where own_parts.run_id = (select min(any_part.run_id) from own_parts as any_part)
    ),

    scored as (
        select run_id, case_id, score from query_table(shared)
        where wanted = 'accuracy'
        union all
        select paired.run_id, paired.case_id, own.score
        from query_table(shared) as paired
        inner join case_metrics as own on paired.run_id = own.run_id and paired.own_id = own.case_id
        where own.metric = wanted and wanted <> 'accuracy'
        union all
        select pair, case_id, baseline_value + share * count(*) over (partition by pair) as score
        from f1_shares('against_one')
    )

    select
        wanted as pair,
        paired.run_id as run,
        paired.is_candidate,
        paired.is_trained,
        paired.case_id,
        paired.family,
        scored.score
    from query_table(shared) as paired
    inner join scored on paired.run_id = scored.run_id and paired.case_id = scored.case_id
    qualify count(*) over (partition by paired.case_id) = count(distinct paired.run_id) over ();
