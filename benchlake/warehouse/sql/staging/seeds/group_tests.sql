-- One row per `pair` in the table that `scores` names: the difference between two groups of runs, with a 95%
-- interval and a test over both cases and seeds, as docs/statistics.md defines them. The table has a row per
-- pair, run and case, with is_candidate, run, is_trained, case_id, family and score.
create macro group_tests(scores) as table
    with case_means as (
        select
            pair,
            case_id,
            min(family) as family,
            round(avg(score) filter (where not is_candidate), 12) as baseline_mean,
            round(avg(score) filter (where is_candidate), 12) as candidate_mean
        from query_table(scores)
        group by pair, case_id
    ),

    -- A case's share of an F1 can be above 1, and `paired_tests` takes no larger difference.
    scaled_means as (
        select
            case_means.case_id,
            case_means.family,
            greatest(max(abs(candidate_mean - baseline_mean)) over (partition by case_means.pair), 1)
                as scale,
            { 'pair': case_means.pair, 'scale': scale } as pair,
            baseline_mean / scale as baseline_score,
            candidate_mean / scale as candidate_score
        from case_means
    ),

    over_cases as materialized (
        select
            seeds.*,
            tested.n,
            tested.n_families,
            tested.family_caution,
            tested.p_value as case_p,
            tested.pair['scale'] as scale,
            tested.baseline_rate * scale as a,
            tested.candidate_rate * scale as b,
            tested.n / tested.baseline_effect as a_worth,
            tested.n / tested.candidate_effect as b_worth,
            tested.difference * scale as gap,
            (tested.difference - tested.ci_low) * scale as down,
            (tested.ci_high - tested.difference) * scale as up,
            pow((down + up) / 2 / 1.959963984540054e0, 2) as of_cases,
            least(seeds.noise, of_cases) as of_both
        from paired_tests('scaled_means') as tested
        inner join seed_variances(scores) as seeds on tested.pair['pair'] = seeds.pair
    ),

    widened as materialized (
        select
            *,
            -- The variance at which a z test would give the p-value of the test over cases.
            pow(gap / nullif(normal_quantile(greatest(case_p, 1e-300) / 2), 0), 2) + excess as at_zero,
            -- Downwards, upwards, with twice the seeds, with twice the cases, then each side's two ends.
            list_transform(
                [
                    [down, excess, measured, df],
                    [up, excess, measured, df],
                    [1.96 * sqrt(of_cases - of_both / 2), excess / 2, measured / 2, 2 * df + 1],
                    [1.96 * sqrt(of_cases / 2), excess, (measured + excess) / 2, df],
                    [a - wilson_low(a * a_worth, a_worth)] || baseline['terms'],
                    [wilson_high(a * a_worth, a_worth) - a] || baseline['terms'],
                    [b - wilson_low(b * b_worth, b_worth)] || candidate['terms'],
                    [wilson_high(b * b_worth, b_worth) - b] || candidate['terms']
                ],
                lambda _terms: seed_reach(_terms[1], _terms[2], _terms[3], _terms[4])
            ) as reaches
        from over_cases
    ),

    concluded as materialized (
        select
            *,
            greatest(gap - reaches[1], -1) as ci_low,
            least(gap + reaches[2], 1) as ci_high,
            least((reaches[1] + reaches[2]) / 2, 1) as half_width,
            if(
                measured > 0 and at_zero > 0,
                greatest(2 * t_tail(abs(gap) / sqrt(at_zero), seed_degrees(at_zero, measured, df)), case_p),
                case_p
            ) as p_value
        from widened
    )

    select
        pair,
        n,
        n_families,
        baseline['k'] as baseline_seeds,
        candidate['k'] as candidate_seeds,
        a as baseline_rate,
        b as candidate_rate,
        baseline['deviation'] as baseline_deviation,
        candidate['deviation'] as candidate_deviation,
        greatest(a - reaches[5], 0) as baseline_ci_low,
        least(a + reaches[6], 1) as baseline_ci_high,
        greatest(b - reaches[7], 0) as candidate_ci_low,
        least(b + reaches[8], 1) as candidate_ci_high,
        gap as difference,
        ci_low,
        ci_high,
        p_value,
        't test over seeds and cases' as method,
        paired_verdict(p_value, gap) as verdict,
        half_width / 1.959963984540054e0 as planning_error,
        excess / (of_cases + excess) as seed_share,
        (of_cases - of_both) / (of_cases + excess) as case_share,
        if(reaches[3] < reaches[4], 'seeds', 'cases') as add_more,
        printf(
            'Of the variance, %.0f%% comes from the seeds, %.0f%% from the choice of cases, and %.0f%% from '
            || 'seeds that disagree on single cases. More %s would help most: the interval of ±%.1f points '
            || 'would be about ±%.1f with twice the seeds, and ±%.1f with twice the cases.',
            100 * seed_share, 100 * case_share, 100 * of_both / (of_cases + excess), add_more,
            100 * half_width, 100 * least(reaches[3], half_width), 100 * least(reaches[4], half_width)
        ) as advice,
        nullif(concat_ws(' ', family_caution, interval_warning(p_value, ci_low, ci_high)), '') as caution
    from concluded;
