-- The row of `group_comparison`, as if its runs had not been picked from several prompts.
create macro lone_group_comparison(baselines, candidates, overlap, metric) as table
    with named_runs as materialized (select * from group_runs(baselines, candidates, overlap)),

    shared_cases as materialized (select * from group_cases('named_runs')),

    metric_scores as materialized (select * from group_scores('shared_cases', metric)),

    both_sides as materialized (select * from group_sides('named_runs'))

    select
        a.names as baseline,
        b.names as candidate,
        a.ids as baseline_id,
        b.ids as candidate_id,
        (select string_agg(distinct suite, ' and ' order by suite) from named_runs) as suite,
        tested.* exclude (pair, planning_error, caution) replace (
            if(metric = 'accuracy', tested.baseline_ci_low, null) as baseline_ci_low,
            if(metric = 'accuracy', tested.baseline_ci_high, null) as baseline_ci_high,
            if(metric = 'accuracy', tested.candidate_ci_low, null) as candidate_ci_low,
            if(metric = 'accuracy', tested.candidate_ci_high, null) as candidate_ci_high
        ),
        if(smallest_difference(tested.planning_error) < 1, smallest_difference(tested.planning_error), null)
            as detectable_difference,
        nullif(concat_ws(' ', tested.caution, nullif(a.caution, ''), nullif(b.caution, '')), '') as caution,
        a.n - tested.n as baseline_unpaired,
        b.n - tested.n as candidate_unpaired,
        a.marks as baseline_marks,
        b.marks as candidate_marks
    from both_sides as a
    inner join both_sides as b on not a.is_candidate and b.is_candidate
    left join group_tests('metric_scores') as tested on true
    where
        tested.n > 0
        or error(printf(
            'These groups share no case with the metric ''%s''. Groups can be compared on accuracy, on other '
            || 'means over cases and on F1, but not on perplexity or another figure of a whole corpus.',
            metric
        ));
