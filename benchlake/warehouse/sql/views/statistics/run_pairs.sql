-- One row per pair of finished runs on the same cases and scorer, in groups of up to 100 runs: the test of
-- `comparison`, and its p-value after Holm's correction over all pairs of the group.
create view run_pairs as
with vectors as materialized (
    select runs.suite, runs.suite_id, runs.rank_group, runs.run_name, runs.n, run_vectors.*
    from run_vectors
    inner join rank_groups as runs on run_vectors.run_id = runs.run_id
),

tested as materialized (
    select
        a.suite,
        a.suite_id,
        a.rank_group,
        (a.suite_id, a.rank_group) as holm_group,
        a.run_id as baseline_id,
        b.run_id as candidate_id,
        a.run_name as baseline,
        b.run_name as candidate,
        round(b.run_total - a.run_total, 8) + 0 as gain,
        gain / a.n as difference,
        paired_method(a.is_plain and b.is_plain) as method,
        case
            -- The same test, far quicker: here the squared distance is the number of discordant cases.
            when a.is_plain and b.is_plain
                then mcnemar_mid_p(
                    round((pow(list_distance(a.totals, b.totals), 2) + gain) / 2),
                    round((pow(list_distance(a.totals, b.totals), 2) - gain) / 2)
                )
            else sign_flip_mid_p(list_transform(list_zip(a.totals, b.totals), lambda _two: _two[2] - _two[1]))
        end as p_value
    from vectors as a
    inner join vectors as b
        on a.suite_id = b.suite_id and a.rank_group = b.rank_group and a.run_name < b.run_name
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
    holm_p
from holm_adjusted('tested')
order by suite, suite_id, rank_group, baseline, candidate;
