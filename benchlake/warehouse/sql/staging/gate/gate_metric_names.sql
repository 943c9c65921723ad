-- One row per metric that the given runs have case by case. `is_mean` is false for an F1 over all cases.
create macro gate_metric_names(run_ids) as table
    select metric, true as is_mean from case_metrics
    where list_contains(run_ids::varchar[], run_id)
    union
    select metric, false as is_mean from f1_parts
    where list_contains(run_ids::varchar[], run_id)
    order by metric;
