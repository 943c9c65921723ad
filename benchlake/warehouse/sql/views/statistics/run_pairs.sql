-- One row per pair of finished runs on the same cases and scorer, in groups of up to 100 runs: the test of
-- `comparison`, and its p-value after Holm's correction over all pairs of the group.
create view run_pairs as
with vectors as materialized (select * from run_vectors),

measured as materialized (
    select
        a.suite,
        a.suite_id,
        a.rank_group,
        a.run_id as baseline_id,
        b.run_id as candidate_id,
        a.run_name as baseline,
        b.run_name as candidate,
        a.n,
        a.n_clusters,
        a.is_right_or_wrong and b.is_right_or_wrong as is_counted,
        round(b.run_total - a.run_total, 8) + 0 as gain,
        list_distance(a.residuals, b.residuals) as distance,
        list_transform(list_zip(a.few_sums, b.few_sums), lambda _sums: _sums[2] - _sums[1]) as few_gains
    from vectors as a
    inner join vectors as b
        on a.suite_id = b.suite_id and a.rank_group = b.rank_group and a.run_name < b.run_name
),

chosen as (
    select
        *,
        gain / n as difference,
        round(sqrt(clustered_variance(pow(distance, 2), n_clusters, n)), 12) as standard_error,
        paired_method(is_counted, n, n_clusters, standard_error) as method,
        -- For right-or-wrong scores, the squared differences sum to the number of discordant cases.
        pow(distance, 2) + pow(gain, 2) / n as discordant
    from measured
),

tested as materialized (
    select
        *,
        paired_p(
            method,
            ((discordant + gain) / 2)::bigint,
            ((discordant - gain) / 2)::bigint,
            difference / standard_error,
            n_clusters,
            if(n_clusters < 10, few_gains, list_resize([gain], n_clusters, gain))
        ) as p_value
    from chosen
),

stepped as (
    select
        *,
        least(p_value * count(*) over (partition by suite_id, rank_group order by p_value desc), 1) as step_p
    from tested
)

select
    suite,
    suite_id,
    rank_group,
    baseline,
    candidate,
    baseline_id,
    candidate_id,
    difference,
    method,
    p_value,
    max(step_p) over (partition by suite_id, rank_group order by p_value) as holm_p
from stepped
order by suite, suite_id, rank_group, baseline, candidate;
