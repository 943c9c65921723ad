-- One row for two runs, each given by name or id prefix: the paired counts, the difference (candidate
-- minus baseline, as a fraction), its 95% interval and p-value, and the method that the data call for.
-- Every interval allows for families. The counts are NULL with trials or partial credit. The verdict is the
-- candidate's and follows the p-value alone. `detectable_difference` is the smallest found with 80% power.
-- Runs on different cases or scorers are refused; `overlap := true` compares the cases they share.
create macro comparison(baseline, candidate, overlap := false) as table
    with shared as (select 1 as pair, * from paired_cases(baseline, candidate, overlap)),

    tested as (
        select
            *,
            n / baseline_effect as baseline_worth,
            n / candidate_effect as candidate_worth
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
        wilson_low(tested.baseline_rate * baseline_worth, baseline_worth) as baseline_ci_low,
        wilson_high(tested.baseline_rate * baseline_worth, baseline_worth) as baseline_ci_high,
        wilson_low(tested.candidate_rate * candidate_worth, candidate_worth) as candidate_ci_low,
        wilson_high(tested.candidate_rate * candidate_worth, candidate_worth) as candidate_ci_high,
        tested.difference,
        tested.candidate_rate / nullif(tested.baseline_rate, 0) as retained,
        sides.size_ratio,
        tested.standard_error,
        tested.ci_low,
        tested.ci_high,
        tested.p_value,
        tested.method,
        tested.verdict,
        tested.design_effect,
        if(smallest_difference(tested.planning_error) < 1, smallest_difference(tested.planning_error), null)
            as detectable_difference,
        tested.caution,
        sides.baseline_n - tested.n as baseline_unpaired,
        sides.candidate_n - tested.n as candidate_unpaired,
        sides.baseline_marks,
        sides.candidate_marks
    from compared_runs(baseline, candidate, overlap) as sides
    left join tested on true
    where
        tested.n > 0
        or error('The two runs share no case that can be paired, or their suite has no rate to compare.');
