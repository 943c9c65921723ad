-- The rows of the table that `members` names, each a `run_name` with a `score`, in order of rank.
-- `pairs` has a row for each pair: `baseline`, `candidate`, their ids, a `p_value`, and whether that
-- `is_corrected` already for the prompts that were tried. The larger of that correction and Holm's counts.
create macro ranked(members, pairs) as table
    with uncorrected as (
        select
            pair.baseline,
            pair.candidate,
            possible_pairs(a, b) as n_pairs,
            pair.p_value / if(pair.is_corrected, n_pairs, 1) as p_value,
            1 as holm_group
        from query_table(pairs) as pair
        left join prompt_searches as a on split_part(pair.baseline_id, ',', 1) = a.run_id
        left join prompt_searches as b on split_part(pair.candidate_id, ',', 1) = b.run_id
    ),

    tested as materialized (
        select
            baseline,
            candidate,
            greatest(holm_p, if(p_value * n_pairs > 1, 1, p_value * n_pairs)) as p_value
        from holm_adjusted('uncorrected')
    ),

    placed as materialized (
        select
            *,
            rank() over (order by round(score, 10) desc) as rank,
            row_number() over (order by round(score, 10) desc, position asc) as place,
            count(*) over () as n_runs,
            count(*) over (partition by round(score, 10)) - 1 as n_tied
        from query_table(members)
    ),

    against as (
        select
            own.run_name,
            count(*) filter (where tested.p_value < 0.05 and other.rank < own.rank) as n_better,
            count(*) filter (where tested.p_value < 0.05 and other.rank > own.rank) as n_worse,
            max(own.rate - other.rate) filter (where other.place = 1) as difference,
            max(tested.p_value) filter (where other.place = 1) as p_value
        from (
            select baseline as one, candidate as two, p_value from tested
            union all
            select candidate as one, baseline as two, p_value from tested
        ) as tested
        inner join placed as own on tested.one = own.run_name
        inner join placed as other on tested.two = other.run_name
        group by own.run_name
    )

    select
        placed.* exclude (score, position, place),
        1 + against.n_better as rank_low,
        placed.n_runs - against.n_worse as rank_high,
        against.difference,
        against.p_value
    from placed
    left join against on placed.run_name = against.run_name
    order by placed.place;
