-- One row per run whose pairs are tested: its residual in each family or lone case, as one list, so that a
-- pair of runs costs one distance and not a join of their cases. `few_sums` serves the sign-flip test.
create view run_vectors as
with clusters as (
    select
        run_id,
        family,
        if(family is null, case_id, null) as lone_case,
        count(*) as size,
        sum(score) as total,
        bool_and(score in (0, 1)) as is_counted
    from case_scores
    where
        run_id in (
            select wanted.run_id from rank_groups as wanted
            where wanted.tests_pairs
        )
    group by run_id, family, lone_case
),

listed as (
    select
        run_id,
        sum(size)::bigint as n,
        count(*) as n_clusters,
        round(sum(total), 8) as run_total,
        bool_and(is_counted) as is_counted,
        list_grade_up(list((family, lone_case))) as places,
        list(total) as totals,
        list(size) as sizes
    from clusters
    group by run_id
)

select
    runs.run_id,
    runs.run_name,
    runs.suite,
    runs.suite_id,
    runs.rank_group,
    listed.n,
    listed.n_clusters,
    listed.run_total,
    listed.is_counted and runs.trials = 1 as is_right_or_wrong,
    list_transform(
        listed.places, lambda _at: listed.totals[_at] - listed.sizes[_at] * listed.run_total / listed.n
    ) as residuals,
    if(listed.n_clusters < 10, list_select(listed.totals, listed.places), null) as few_sums
from listed
inner join rank_groups as runs on listed.run_id = runs.run_id;
