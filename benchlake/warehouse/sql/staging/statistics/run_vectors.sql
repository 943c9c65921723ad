-- One row per run whose pairs are tested: its total in each family or lone case, as one list, so that a
-- pair of runs costs a pass over two lists and not a join of their cases.
create view run_vectors as
with families as (
    select
        run_id,
        family,
        if(family is null, case_id, null) as lone_case,
        sum(score) as total,
        count(*) = 1 and bool_and(score in (0, 1)) as is_plain
    from case_scores
    where
        run_id in (
            select wanted.run_id from rank_groups as wanted
            where wanted.tests_pairs
        )
    group by run_id, family, lone_case
)

select
    run_id,
    round(sum(total), 8) as run_total,
    bool_and(is_plain) as is_plain,
    list_select(list(total), list_grade_up(list((family, lone_case)))) as totals
from families
group by run_id;
