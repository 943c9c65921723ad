-- One row per dimension and value of two groups' cases, with each side's mean rate over its runs. The groups
-- are given as in `group_comparison`. Slices are descriptive, and carry no test.
create macro group_slices(baselines, candidates) as table
    select
        slices.dimension,
        slices.value,
        max(slices.n) as n,
        round(avg(slices.rate) filter (where not member.is_candidate), 12) as baseline_rate,
        round(avg(slices.rate) filter (where member.is_candidate), 12) as candidate_rate,
        candidate_rate - baseline_rate as difference
    from group_runs(baselines, candidates, false) as member
    inner join slices on member.run_id = slices.run_id
    group by slices.dimension, slices.value
    order by slices.dimension <> 'scenario', slices.dimension, slices.value;
