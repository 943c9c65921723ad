-- The rows of the table that `tests` names, with `holm_p`: the row's `p_value` after Holm's correction over
-- the rows of the same `holm_group`.
create macro holm_adjusted(tests) as table
    with stepped as (
        select *, p_value * count(p_value) over (partition by holm_group order by p_value desc) as step_p
        from query_table(tests)
    )

    select
        * exclude (step_p),
        if(p_value is null, null, least(max(step_p) over (partition by holm_group order by p_value), 1))
            as holm_p
    from stepped;
