-- One row per ranked run whose parameter count is known. It is on the Pareto front unless another run on
-- the same cases is at least as small and as accurate, and better in one of the two.
create view size_tradeoffs as
with sized as (
    select
        run_scores.suite,
        rank_groups.rank_group,
        run_scores.run_name,
        lake_runs.parameters,
        run_scores.rate,
        run_scores.ci_low,
        run_scores.ci_high,
        run_scores.suite_id,
        run_scores.run_id
    from run_scores
    inner join rank_groups on run_scores.run_id = rank_groups.run_id
    inner join lake_runs on run_scores.run_id = lake_runs.run_id
    where lake_runs.parameters > 0
)

select
    suite,
    rank_group,
    run_name,
    parameters,
    rate,
    ci_low,
    ci_high,
    rate >= max(rate) over (partition by suite_id, rank_group order by parameters)
    and parameters <= min(parameters) over (partition by suite_id, rank_group order by rate desc) as is_front,
    suite_id,
    run_id
from sized
order by suite, rank_group, parameters, run_name;
