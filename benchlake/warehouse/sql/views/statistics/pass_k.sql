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
),

chances as (
    select
        run_id,
        k,
        sum(
            n_cases * list_product(
                list_transform(range(k), lambda _i: greatest(n_successes - _i, 0) / (n_trials - _i))
            )
        ) as expected_cases
    from per_k
    group by run_id, k
    union all
    select run_id, 1 as k, n_correct_outputs as expected_cases
    from run_totals
    where trials = 1
)

select
    runs.run_id,
    runs.run_name,
    chances.k,
    round(chances.expected_cases / runs.n, 12) as pass_k,
    runs.n
from chances
inner join runs on chances.run_id = runs.run_id
where runs.status = 'finished'
order by runs.run_name, runs.run_id, chances.k;
