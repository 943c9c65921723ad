-- The rows of the table that `tests` names, corrected for the prompts that its two runs were picked from.
-- The p-value is multiplied by the number of pairs that could have been picked (Bonferroni), and the
-- interval is stretched by the ratio of the two normal quantiles, and further to 0 where the test then
-- finds no difference. With one possible pair nothing changes.
-- A group of seeds counts as its first run.
-- A run made with `--until-decided` stopped on the uncorrected test, so that stands, with a caution.
create macro corrected_for_picking(tests) as table
    with counted_pairs as (
        select
            tested.*,
            if(tested.p_value is null, 1, possible_pairs(a, b)) as n_pairs,
            if(tested.p_value * n_pairs < 0.05, null, 0) as zero_if_level,
            coalesce(a.is_anytime or b.is_anytime, false) as is_anytime,
            normal_quantile(0.025 / n_pairs) / normal_quantile(0.025) as stretch
        from query_table(tests) as tested
        left join prompt_searches as a on split_part(tested.baseline_id, ',', 1) = a.run_id
        left join prompt_searches as b on split_part(tested.candidate_id, ',', 1) = b.run_id
    ),

    corrected as (
        select
            * replace (  -- noqa: PRS
                least(p_value * n_pairs, 1) as p_value,
                if(ci_low is null, null, greatest(
                    least(difference - (difference - ci_low) * stretch, zero_if_level),
                    if(is_rate, -1, null)
                )) as ci_low,
                if(ci_high is null, null, least(
                    greatest(difference + (ci_high - difference) * stretch, zero_if_level),
                    if(is_rate, 1, null)
                )) as ci_high,
                printf('%s, Bonferroni over %d pairs', method, n_pairs) as method,
                if(
                    p_value * n_pairs >= 0.05 and verdict in ('better', 'worse'),
                    'no detectable difference', verdict
                ) as verdict,
                null as detectable_difference,
                -- What the caution said of the uncorrected interval no longer holds.
                concat_ws(' ', nullif(regexp_replace(caution, ' ?The interval ..cludes 0.*', ''), ''), printf(
                    'Several prompts were tried on these cases, so the p-value and the interval are '
                    || 'corrected for the %d pairs that could have been picked. Uncorrected, p is %.2g. '
                    || 'A run of just these two on another split needs no correction.',
                    n_pairs, p_value
                )) as caution
            )
        from counted_pairs
        where n_pairs > 1 and not is_anytime
    )

    select
        * exclude (n_pairs, zero_if_level, is_anytime, stretch) replace (
            if(n_pairs = 1, caution, concat_ws(
                ' ', caution,
                'Several prompts were tried on these cases, and this test is not corrected for that.'
            )) as caution
        )
    from counted_pairs
    where n_pairs = 1 or is_anytime
    union all
    select * exclude (n_pairs, zero_if_level, is_anytime, stretch) from corrected;
