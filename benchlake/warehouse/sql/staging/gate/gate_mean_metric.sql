-- One row per case: its mean in one of `case_metrics` over all passes of the given runs, and the metric's
-- `value` over all cases.
create macro gate_mean_metric(run_ids, wanted) as table
    with pooled as (
        select case_id, round(weighted_avg(scored.score, lake_runs.trials), 12) as score
        from case_metrics as scored
        inner join lake_runs on scored.run_id = lake_runs.run_id
        where list_contains(run_ids::varchar[], scored.run_id) and scored.metric = wanted
        group by case_id
    )

    select case_id, score, sum(score::decimal(18, 15)) over ()::double / count(*) over () as value
    from pooled
    order by case_id;
