-- One row per metric of two runs: the candidate's value minus the baseline's, with its 95% interval and
-- paired test. The runs are named, checked, paired and corrected as in `comparison`.
create macro metric_comparisons(baseline, candidate, overlap := false) as table
    with members as materialized (
        select
            unnest([sides.baseline_id, sides.candidate_id]) as run_id,
            unnest([shared.case_id, shared.candidate_case_id]) as own_id,
            unnest([false, true]) as is_candidate,
            shared.case_id,
            shared.family
        from compared_runs(baseline, candidate, overlap) as sides
        cross join paired_cases(baseline, candidate, overlap) as shared
        where
            if(sides.anytime_n is null, true, error(
                'A run made with --until-decided can be compared only on accuracy. For another metric, '
                || 'extend it first, with `benchlake run --continue`.'
            ))
    ),

    mean_pairs as (
        select
            scored.metric as pair,
            members.case_id,
            any_value(members.family) as family,
            max(scored.score) filter (where not members.is_candidate) as baseline_score,
            max(scored.score) filter (where members.is_candidate) as candidate_score
        from members
        inner join case_metrics as scored
            on members.run_id = scored.run_id and members.own_id = scored.case_id
        group by scored.metric, members.case_id
    ),

    f1_pairs as materialized (
        select
            f1_parts.* exclude (case_id, family),
            f1_parts.metric as pair,
            members.is_candidate,
            members.case_id,
            members.family
        from members
        inner join f1_parts on members.run_id = f1_parts.run_id and members.own_id = f1_parts.case_id
    ),

    ratio_pairs as (
        select
            named.metric as pair,
            members.case_id,
            any_value(members.family) as family,
            coalesce(min(nullif(named.kind, 'rate')), 'rate') as kind,
            any_value(named.is_lower_better) as is_lower_better,
            max(named.size) as size,
            max(named.total) filter (where not members.is_candidate) as baseline_total,
            max(named.total) filter (where members.is_candidate) as candidate_total
        from members
        inner join named_metrics as named on members.run_id = named.run_id and members.own_id = named.case_id
        group by named.metric, members.case_id
        having bool_or(named.kind <> 'rate')
    ),

    tested as (
        select * from paired_tests('mean_pairs')
        union all by name
        select * from f1_tests('f1_pairs')
        union all by name
        select * from ratio_tests('ratio_pairs')
    ),

    lone as materialized (
        select
            tested.pair as metric,
            tested.n,
            tested.baseline_rate as baseline_value,
            tested.candidate_rate as candidate_value,
            tested.difference,
            tested.ci_low,
            tested.ci_high,
            tested.p_value,
            tested.method,
            tested.verdict,
            nullif(least(coalesce(smallest_difference(tested.planning_error), 1), 1), 1)
                as detectable_difference,
            tested.caution,
            coalesce(tested.is_rate, true) as is_rate,
            sides.baseline_id,
            sides.candidate_id
        from tested
        cross join compared_runs(baseline, candidate, overlap) as sides
    )

    select * exclude (baseline_id, candidate_id) from corrected_for_picking('lone')  -- noqa: AM04
    order by metric;
