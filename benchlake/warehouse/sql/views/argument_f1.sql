-- One row per finished run whose scorer counts arguments. Micro-F1 pools the counts. Macro-F1 is the mean of
-- the outputs' own F1, where one with no arguments on either side scores 1 if it is valid and 0 if not.
create view argument_f1 as
with totals as (
    select
        run_id,
        sum(key_tp)::bigint as key_tp,
        sum(key_fp)::bigint as key_fp,
        sum(key_fn)::bigint as key_fn,
        sum(value_tp)::bigint as value_tp,
        sum(value_fp)::bigint as value_fp,
        sum(value_fn)::bigint as value_fn,
        sum(
            output_value_f1(value_tp, value_fp, value_fn, is_valid)::decimal(18, 15)
        )::double / count(*) as value_macro_f1
    from stored_verdicts
    where key_tp is not null
    group by run_id
)

select
    lake_runs.run_name,
    f1_score(totals.key_tp, totals.key_fp, totals.key_fn) as key_micro_f1,
    f1_score(totals.value_tp, totals.value_fp, totals.value_fn) as value_micro_f1,
    totals.value_macro_f1,
    totals.key_tp,
    totals.key_fp,
    totals.key_fn,
    totals.value_tp,
    totals.value_fp,
    totals.value_fn,
    totals.run_id
from totals
inner join lake_runs on totals.run_id = lake_runs.run_id and lake_runs.status = 'finished'
order by lake_runs.run_name;
