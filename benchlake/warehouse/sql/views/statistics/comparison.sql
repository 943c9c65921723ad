-- One row for two runs, each given by name or id prefix: the paired counts, the difference (candidate
-- minus baseline, as a fraction), its 95% interval and p-value, and the method that the data call for.
-- The counts are NULL with trials or partial credit, and the interval under the sign-flip test. The verdict
-- is the candidate's and follows the p-value alone. `detectable_difference` is the smallest found with 80%
-- power. Runs on different cases or scorers are refused; `overlap := true` compares the cases they share.
create macro comparison(baseline, candidate, overlap := false) as table
    with shared as (select 1 as pair, * from paired_cases(baseline, candidate, overlap))

    select
        sides.baseline_name as baseline,
        sides.candidate_name as candidate,
        sides.baseline_id,
        sides.candidate_id,
        sides.suite,
        tested.n,
        tested.n_families,
        tested.baseline_correct - tested.baseline_only as "both",
        tested.baseline_only,
        tested.candidate_only,
        tested.n - tested.baseline_correct - tested.candidate_only as neither,
        tested.baseline_correct,
        tested.candidate_correct,
        tested.candidate_only - tested.baseline_only as net_cases,
        tested.baseline_rate,
        tested.candidate_rate,
        wilson_low(tested.baseline_rate * tested.n, tested.n) as baseline_ci_low,
        wilson_high(tested.baseline_rate * tested.n, tested.n) as baseline_ci_high,
        wilson_low(tested.candidate_rate * tested.n, tested.n) as candidate_ci_low,
        wilson_high(tested.candidate_rate * tested.n, tested.n) as candidate_ci_high,
        tested.difference,
        tested.candidate_rate / nullif(tested.baseline_rate, 0) as retained,
        sides.size_ratio,
        tested.standard_error,
        tested.ci_low,
        tested.ci_high,
        tested.p_value,
        tested.method,
        tested.verdict,
        round(tested.n * pow(tested.standard_error, 2) / nullif(tested.case_variance, 0), 6) as design_effect,
        if(tested.method = 'exact sign-flip', null, smallest_difference(tested.standard_error))
            as detectable_difference,
        case
            when n_families <= 5
                then
                    printf(
                        'No difference can reach p < 0.05 with under 6 families; there are %d.', n_families
                    )
            when n_families < 10
                then
                    printf(
                        'With only %d families the test is exact but weak, and has no interval.', n_families
                    )
            when n_families < 30
                then
                    printf(
                        'There are only %d families. Under 30, the test and interval are rough.', n_families
                    )
        end as caution,
        sides.baseline_n - tested.n as baseline_unpaired,
        sides.candidate_n - tested.n as candidate_unpaired,
        sides.baseline_marks,
        sides.candidate_marks
    from compared_runs(baseline, candidate, overlap) as sides
    left join paired_tests('shared') as tested on true
    where
        tested.n > 0
        or error('The two runs share no case that can be paired, so there is nothing to compare.');
