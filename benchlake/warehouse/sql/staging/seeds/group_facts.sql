-- One row per fact that a run of two groups records, as in `provenance_diff`. Each group is a list of ids.
create macro group_facts(baseline_ids, candidate_ids) as table
    with sides as (
        select
            fact,
            list_contains(candidate_ids, run_id) as is_candidate,
            count(distinct value) > 1
            or count(value) < len(if(is_candidate, candidate_ids, baseline_ids)) as is_varied,
            if(is_varied, 'differs by run', min(value)) as shown
        from run_facts
        where list_contains(list_concat(baseline_ids, candidate_ids), run_id) and value is not null
        group by fact, is_candidate
    )

    select
        fact,
        min(shown) filter (where not is_candidate) as baseline_value,
        min(shown) filter (where is_candidate) as candidate_value,
        case
            when count(*) = 1 then 'unknown'
            when bool_or(is_varied) or baseline_value <> candidate_value then 'different'
            else 'same'
        end as status
    from sides
    group by fact
    order by fact;
