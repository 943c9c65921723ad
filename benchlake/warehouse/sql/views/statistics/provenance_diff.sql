-- One row per fact that either of two runs records, with both values. `status` is same, different, or
-- unknown where either run does not record it: an unknown is never taken for a match.
create macro provenance_diff(baseline, candidate) as table
    with first_facts as (
        select fact, value from run_facts
        where run_id = (select chosen.run_id from named_run(baseline) as chosen)
    ),

    second_facts as (
        select fact, value from run_facts
        where run_id = (select chosen.run_id from named_run(candidate) as chosen)
    )

    select
        coalesce(a.fact, b.fact) as fact,
        a.value as baseline_value,
        b.value as candidate_value,
        case when a.value = b.value then 'same' when a.value <> b.value then 'different' else 'unknown' end
            as status
    from first_facts as a
    full join second_facts as b on a.fact = b.fact
    where coalesce(a.value, b.value) is not null
    order by coalesce(a.fact, b.fact);
