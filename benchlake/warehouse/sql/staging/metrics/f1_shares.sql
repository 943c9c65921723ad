-- One row per pair and case in the table that `parts` names: the case's share of the difference in F1. The
-- table has the columns of `f1_parts`, a `pair`, and `is_candidate`. The shares add up to the difference
-- exactly, since H1/S1 - H0/S0 = ((H1 - H0) (S0 + S1) - (H0 + H1) (S1 - S0)) / (2 S0 S1).
create macro f1_shares(parts) as table
    with classes as (
        select
            pair,
            class_name,
            coalesce(sum(hits) filter (where not is_candidate), 0) as h0,
            coalesce(sum(hits) filter (where is_candidate), 0) as h1,
            sum(size) filter (where not is_candidate) as s0,
            sum(size) filter (where is_candidate) as s1,
            class_weight(any_value(metric), sum(support)) as weight
        from query_table(parts)
        group by pair, class_name
    ),

    weighted as (
        select
            *,
            weight / sum(weight) over (partition by pair) as portion,
            sum(weight * h0 / s0) over (partition by pair) / sum(weight) over (partition by pair)
                as baseline_value
        from classes
        where weight > 0 and s0 > 0 and s1 > 0
    )

    select
        part.pair,
        part.case_id,
        any_value(part.family) as family,
        any_value(weighted.baseline_value) as baseline_value,
        sum(
            if(part.is_candidate, 1, -1) * portion * (part.hits * (s0 + s1) - (h0 + h1) * part.size)
            / (2 * s0 * s1)
        ) as share
    from query_table(parts) as part
    inner join weighted on part.pair = weighted.pair and part.class_name = weighted.class_name
    group by part.pair, part.case_id;
