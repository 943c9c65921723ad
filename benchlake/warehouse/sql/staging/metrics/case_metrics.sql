-- One row per run, case and metric that is a mean over cases: the case's score from 0 to 1, over its trials.
create view case_metrics as
with outputs_fields as (
    select
        *,
        -- A field that the model made up has a value and no gold.
        list_filter(fields, lambda result: result['expected'] is not null or result['actual'] is null)
            as gold_fields
    from stored_verdicts
),

scored as (
    select
        run_id,
        case_id,
        family,
        unnest(['accuracy', 'token_f1', 'field_accuracy', 'value_macro_f1']) as metric,
        unnest([
            score,
            token_f1,
            list_avg(list_transform(gold_fields, lambda result: result['is_correct']::integer)),
            if(key_tp is null, null, output_value_f1(value_tp, value_fp, value_fn, is_valid))
        ]) as output_score
    from outputs_fields
)

select
    run_id,
    metric,
    case_id,
    any_value(family) as family,
    sum(output_score::decimal(18, 15))::double / count(*) as score
from scored
where output_score is not null
group by run_id, metric, case_id
union all
select run_id, metric, case_id, family, total as score from named_metrics
where kind = 'rate';
