-- One row per run, kind of F1, case and class that the case adds to. A class's F1 is its summed `hits`
-- (twice the true positives) over its summed `size` (gold and predicted together). `support` counts its gold.
create view f1_parts as
with classes as (
    select
        run_id,
        case_id,
        family,
        unnest([gold, answer]) as class_name,
        unnest([1, 0]) as support,
        (gold is not distinct from answer)::integer as hits
    from stored_verdicts
    where gold is not null
),

parts as (
    select
        run_id,
        unnest(['macro_f1', 'weighted_f1']) as metric,
        case_id,
        family,
        class_name,
        hits,
        1 as size,
        support
    from classes
    where class_name is not null
    union all
    select
        run_id,
        unnest(['key_micro_f1', 'value_micro_f1']) as metric,
        case_id,
        family,
        '' as class_name,
        2 * unnest([key_tp, value_tp]) as hits,
        unnest([2 * key_tp + key_fp + key_fn, 2 * value_tp + value_fp + value_fn]) as size,
        1 as support
    from stored_verdicts
    where key_tp is not null
)

select
    parts.run_id,
    parts.metric,
    parts.case_id,
    any_value(parts.family) as family,
    parts.class_name,
    sum(parts.hits) / lake_runs.trials as hits,
    sum(parts.size) / lake_runs.trials as size,
    sum(parts.support) / lake_runs.trials as support
from parts
inner join lake_runs on parts.run_id = lake_runs.run_id
group by parts.run_id, parts.metric, parts.case_id, parts.class_name, lake_runs.trials;
