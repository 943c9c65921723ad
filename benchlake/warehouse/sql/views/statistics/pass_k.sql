-- One row per finished run and k, from 1 to its number of trials: pass^k, the chance that all of k trials
-- succeed. It is the mean over cases of C(c, k) / C(n, k) for c successes in n trials, and is not pass@k.
create view pass_k as
with per_k as (
    select
        run_id,
        n_trials,
        n_successes,
        n_cases,
        unnest(range(1, n_trials + 1)) as k
    from success_counts
)

select
    runs.run_id,
    runs.run_name,
    per_k.k,
    round(
        sum(
            per_k.n_cases * list_product(
                list_transform(range(per_k.k), lambda _i: greatest(n_successes - _i, 0) / (n_trials - _i))
            )
        ) / sum(per_k.n_cases),
        12
    ) as pass_k,
    sum(per_k.n_cases)::bigint as n
from per_k
inner join runs on per_k.run_id = runs.run_id
where runs.status = 'finished'
group by runs.run_id, runs.run_name, per_k.k
order by runs.run_name, runs.run_id, per_k.k;
