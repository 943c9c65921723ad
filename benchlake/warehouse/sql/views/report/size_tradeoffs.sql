-- One row per ranked run whose parameter count is known. It is on the Pareto front unless another run on
-- the same cases is at least as small and as accurate, and better in one of the two.
create view size_tradeoffs as
with sized as (
    select run_scores.*, rank_groups.rank_group, rank_groups.parameters
    from run_scores
    inner join rank_groups on run_scores.run_id = rank_groups.run_id
    where rank_groups.parameters > 0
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
