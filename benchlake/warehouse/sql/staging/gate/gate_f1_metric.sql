-- One row: an F1 over all passes of the given runs, and the rows of `f1_parts` that make it up.
create macro gate_f1_metric(run_ids, wanted) as table
    with passes as (
        select sum(trials) as n from lake_runs
        where list_contains(run_ids::varchar[], run_id)
    ),

    pooled as materialized (
        select
            '' as run_id,
            part.metric,
            part.case_id,
            null::varchar as family,
            part.class_name,
            sum(part.hits * lake_runs.trials) / passes.n as hits,
            sum(part.size * lake_runs.trials) / passes.n as size,
            sum(part.support * lake_runs.trials) / passes.n as support
        from f1_parts as part
        inner join lake_runs on part.run_id = lake_runs.run_id
        cross join passes
        where list_contains(run_ids::varchar[], part.run_id) and part.metric = wanted
        group by part.metric, part.case_id, part.class_name, passes.n
    )

    select
        (select estimate.value from f1_estimates('pooled') as estimate) as value,
        list((case_id, class_name, hits, size, support) order by case_id, class_name) as parts
    from pooled;
