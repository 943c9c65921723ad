-- The row of `comparison`, as if its two runs had not been picked from several prompts.
create macro lone_comparison(baseline, candidate, overlap) as table
    with shared as materialized (select 1 as pair, * from paired_cases(baseline, candidate, overlap)),

    tested as (
        select
            *,
            n / baseline_effect as baseline_worth,
            n / candidate_effect as candidate_worth,
            smallest_difference(planning_error) as smallest
        from paired_tests('shared')
    )

    select
        sides.baseline_name as baseline,
        sides.candidate_name as candidate,
        sides.baseline_id,
        sides.candidate_id,
        sides.suite,
        tested.n,
        tested.n_families,
        if(sides.trials = 1, tested.baseline_correct - tested.baseline_only, null) as "both",
        if(sides.trials = 1, tested.baseline_only, null) as baseline_only,
        if(sides.trials = 1, tested.candidate_only, null) as candidate_only,
        if(sides.trials = 1, tested.n - tested.baseline_correct - tested.candidate_only, null) as neither,
        if(sides.trials = 1, tested.baseline_correct, null) as baseline_correct,
        if(sides.trials = 1, tested.candidate_correct, null) as candidate_correct,
        if(sides.trials = 1, tested.candidate_only - tested.baseline_only, null) as net_cases,
        tested.baseline_rate,
        tested.candidate_rate,
        coalesce(anytime.baseline_low, wilson_low(tested.baseline_rate * baseline_worth, baseline_worth))
            as baseline_ci_low,
        coalesce(anytime.baseline_high, wilson_high(tested.baseline_rate * baseline_worth, baseline_worth))
            as baseline_ci_high,
        coalesce(anytime.candidate_low, wilson_low(tested.candidate_rate * candidate_worth, candidate_worth))
            as candidate_ci_low,
        coalesce(
            anytime.candidate_high, wilson_high(tested.candidate_rate * candidate_worth, candidate_worth)
        ) as candidate_ci_high,
        tested.difference,
        tested.candidate_rate / nullif(tested.baseline_rate, 0) as retained,
        sides.size_ratio,
        if(anytime.p is null, tested.standard_error, null) as standard_error,
        coalesce(anytime.low, tested.ci_low) as ci_low,
        coalesce(anytime.high, tested.ci_high) as ci_high,
        coalesce(anytime.p, tested.p_value) as p_value,
        if(anytime.p is null, tested.method, 'anytime-valid confidence sequence') as method,
        coalesce(anytime.verdict, tested.verdict) as verdict,
        if(anytime.p is null, tested.design_effect, null) as design_effect,
        if(anytime.p is null and tested.smallest < 1, tested.smallest, null) as detectable_difference,
        if(
            anytime.p is null,
            tested.caution,
            'Stopping at a decision tends to exaggerate a difference. The interval allows for that.'
        ) as caution,
        sides.baseline_n - tested.n as baseline_unpaired,
        sides.candidate_n - tested.n as candidate_unpaired,
        sides.baseline_marks,
        sides.candidate_marks
    from compared_runs(baseline, candidate, overlap) as sides
    left join tested on true
    left join anytime_tests('shared') as anytime on true
    where
        case
            when coalesce(tested.n, 0) < sides.anytime_n
                then error(
                    'A run made with --until-decided compares only with a run that has all of its cases. '
                    || 'Extend the runs first, with `benchlake run --continue`.'
                )
            when tested.n > 0 then true
            else
                error('The two runs share no case that can be paired, or their suite has no rate to compare.')
        end;
