-- One row per `pair` in the table that `scores` names: the sums that `paired_tests` works from.
-- A case without a family is a family of its own. Rounding keeps the order of a sum from showing.
create macro paired_sums(scores) as table
    with families as (
        select
            pair,
            family,
            count(*) as size,
            bool_and(baseline_score in (0, 1) and candidate_score in (0, 1)) as is_counted,
            sum(baseline_score::double) as baseline_sum,
            sum(candidate_score::double) as candidate_sum,
            candidate_sum - baseline_sum as gain,
            sum(abs(candidate_score - baseline_score)) as change,
            sum(pow(candidate_score - baseline_score, 2)) as squares
        from query_table(scores)
        where baseline_score is not null and candidate_score is not null
        group by pair, family, if(family is null, case_id, null)
    )

    select
        pair,
        sum(size)::bigint as n,
        count(*) as n_clusters,
        bool_and(is_counted) as is_right_or_wrong,
        round(sum(baseline_sum), 8) as baseline_total,
        round(sum(candidate_sum), 8) as candidate_total,
        family_effect(size, baseline_sum) as baseline_effect,
        family_effect(size, candidate_sum) as candidate_effect,
        round(sum(gain), 8) + 0 as net_gain,
        round(sum(change + gain) / 2, 8) as gains,
        round(sum(change - gain) / 2, 8) as losses,
        round(sum(squares), 8) as case_squares,
        list(gain) as family_gains,
        family_residuals(size, gain) as residuals,
        round(sum(size * gain), 7) as size_gains,
        sum(size * size)::double as size_squares,
        max(size) as largest_size,
        min((-size, family))[2] as largest_family
    from families
    group by pair;
