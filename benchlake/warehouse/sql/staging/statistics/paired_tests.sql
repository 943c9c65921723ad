-- One row per `pair` in the table that `scores` names: the paired counts, the difference, and its test.
-- The table has a row per pair and case, with case_id, family, baseline_score, candidate_score and
-- is_right_or_wrong. Rounding keeps the order of a sum from showing, and makes "no variance" exactly zero.
create macro paired_tests(scores) as table
    with clusters as (
        select
            pair,
            count(*) as size,
            bool_and(is_right_or_wrong) as is_counted,
            sum(baseline_score) as baseline_sum,
            sum(candidate_score - baseline_score) as gain,
            sum(pow(candidate_score - baseline_score, 2)) as squares,
            sum(gain) over (partition by pair) / sum(size) over (partition by pair) as mean_gain
        from query_table(scores)
        group by pair, family, if(family is null, case_id, null)
    ),

    moments as materialized (
        select
            pair,
            sum(size)::bigint as n,
            count(*) as n_clusters,
            bool_and(is_counted) as is_right_or_wrong,
            list(gain::double) as cluster_sums,
            if(is_right_or_wrong, sum(baseline_sum)::bigint, null) as baseline_correct,
            baseline_correct + sum(gain)::bigint as candidate_correct,
            -- A discordant case adds 1 to the sum of squares, and 1 or -1 to the gain.
            if(is_right_or_wrong, sum(squares - gain)::bigint // 2, null) as baseline_only,
            baseline_only + sum(gain)::bigint as candidate_only,
            round(sum(baseline_sum), 8) / n as baseline_rate,
            round(sum(baseline_sum + gain), 8) / n as candidate_rate,
            (round(sum(gain), 8) + 0) / n as difference,
            round(sqrt(clustered_variance(sum(pow(gain - size * mean_gain, 2)), n_clusters, n)), 12)
                as standard_error,
            round((sum(squares) - n * pow(difference, 2)) / nullif(n - 1, 0), 12) as case_variance
        from clusters
        group by pair
    )

    select
        *,
        nullif(n_clusters, n) as n_families,
        paired_method(is_right_or_wrong, n, n_clusters, standard_error) as method,
        paired_p(method, candidate_only, baseline_only, difference / standard_error, n_clusters, cluster_sums)
            as p_value,
        if(method = 'exact sign-flip', null, t_quantile(0.975, n_clusters - 1) * standard_error)
            as half_width,
        if(is_right_or_wrong and n_families is null, n, null) as tango_n,
        coalesce(tango_low(candidate_only, baseline_only, tango_n), difference - half_width) as low,
        coalesce(tango_high(candidate_only, baseline_only, tango_n), difference + half_width) as high,
        if(low < -1, -1, low) as ci_low,
        if(high > 1, 1, high) as ci_high,
        if(p_value < 0.05, if(difference > 0, 'better', 'worse'), 'no detectable difference') as verdict
    from moments;
