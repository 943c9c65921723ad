-- One row: the paired test of an F1, from both sides' rows of `f1_parts`, given as a list for each column.
create macro gate_f1_test(suite, f1, are_candidate, case_ids, classes, all_hits, sizes, supports) as table
    with listed as (
        select
            unnest(are_candidate::boolean[]) as is_candidate,
            unnest(case_ids::varchar[]) as case_id,
            unnest(classes::varchar[]) as class_name,
            unnest(all_hits::double[]) as hits,
            unnest(sizes::double[]) as size,
            unnest(supports::double[]) as support
    ),

    both_sides as materialized (
        select listed.*, f1::varchar as metric, 1 as pair, stored.family
        from listed
        inner join stored_cases as stored on listed.case_id = stored.case_id
        where stored.suite_id = suite
    )

    select * exclude (pair, n) from f1_tests('both_sides');
