-- One row per run and family (or lone case) with argument counts: what the F1 bootstrap resamples.
create view argument_clusters as
select
    run_id,
    sum(key_tp)::double as key_tp,
    sum(key_fp + key_fn)::double as key_errors,
    sum(value_tp)::double as value_tp,
    sum(value_fp + value_fn)::double as value_errors,
    sum(coalesce(f1_score(value_tp, value_fp, value_fn), is_valid::integer, 0))::double as own_f1_sum,
    count(*)::double as n_outputs
from stored_verdicts
where key_tp is not null
group by run_id, family, if(family is null, case_id, null)
order by run_id, family, if(family is null, case_id, null);
