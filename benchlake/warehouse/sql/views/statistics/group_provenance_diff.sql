-- One row per fact that a run of two groups records, as in `provenance_diff`. Each group is a list of names
-- or whole ids. A value that a group's runs do not share reads "differs by run".
create macro group_provenance_diff(baselines, candidates) as table
    with sides as (
        select
            fact,
            list_has_any(candidates, [run_id, run_name]) as is_candidate,
            count(distinct value) > 1
            or count(value) < len(if(is_candidate, candidates, baselines)) as is_varied,
            if(is_varied, 'differs by run', min(value)) as shown
        from run_facts
        where list_has_any(list_concat(baselines, candidates), [run_id, run_name]) and value is not null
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
