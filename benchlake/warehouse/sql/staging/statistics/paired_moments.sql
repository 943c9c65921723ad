-- One row: the counts, means and cluster-robust standard error of two runs' paired scores.
-- A cluster is a family, or a case without one; with no families this is the paired t's standard error.
-- Rounding keeps the order of a sum from showing, and makes "no variance" exactly zero.
create macro paired_moments(baseline, candidate, overlap) as table
    with clusters as (
        select
            count(*) as size,
            bool_and(is_right_or_wrong) as is_counted,
            sum(baseline_score) as baseline_sum,
            sum(candidate_score) as candidate_sum,
            sum(candidate_score - baseline_score) as gain,
            sum(pow(candidate_score - baseline_score, 2)) as squares,
            sum(gain) over () / sum(size) over () as mean_gain
        from paired_cases(baseline, candidate, overlap)
        group by family, if(family is null, case_id, null)
    ),

    sums as (
        select
            coalesce(sum(size), 0)::bigint as n,
            count(*) as n_clusters,
            bool_and(is_counted) as is_right_or_wrong,
            sum(baseline_sum) as baseline_total,
            sum(candidate_sum) as candidate_total,
            sum(squares) as sum_of_squares,
            sum(pow(gain - size * mean_gain, 2)) as cluster_residuals,
            list(gain) as cluster_sums
        from clusters
    )

    select
        n,
        n_clusters,
        is_right_or_wrong,
        cluster_sums,
        if(is_right_or_wrong, baseline_total::bigint, null) as baseline_correct,
        if(is_right_or_wrong, candidate_total::bigint, null) as candidate_correct,
        -- A discordant case adds 1 to the sum of squares, and 1 or -1 to the difference of the totals.
        (sum_of_squares::bigint + baseline_correct - candidate_correct) // 2 as baseline_only,
        (sum_of_squares::bigint + candidate_correct - baseline_correct) // 2 as candidate_only,
        round(baseline_total, 8) / n as baseline_rate,
        round(candidate_total, 8) / n as candidate_rate,
        (round(candidate_total - baseline_total, 8) + 0) / n as difference,
        round(sqrt(cluster_residuals * n_clusters / nullif(n_clusters - 1, 0)) / n, 12) as standard_error,
        round((sum_of_squares - n * pow(difference, 2)) / nullif(n - 1, 0), 12) as case_variance
    from sums;
