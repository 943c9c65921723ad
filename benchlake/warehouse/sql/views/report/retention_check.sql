-- One row for a derivative, such as a quantized copy, against one reference: the cases that it fixed and
-- regressed, and the difference as a fraction. `is_within_margin` says whether the interval's lower bound
-- is above a loss of `margin_pp` points, and is NULL where no margin is given.
create macro retention_check(reference_run, derivative_run, margin_pp) as table
select
    compared.candidate as derivative,
    compared.baseline as reference,
    compared.n,
    compared.candidate_correct as derivative_correct,
    compared.baseline_correct as reference_correct,
    compared.candidate_rate as derivative_rate,
    compared.baseline_rate as reference_rate,
    compared.candidate_only as fixed,
    compared.baseline_only as regressed,
    compared.difference,
    compared.ci_low,
    compared.ci_high,
    compared.p_value,
    compared.method,
    margin_pp::double / 100 as margin,
    if(margin_pp is null, null, is_no_worse(compared.ci_low, margin_pp::double / 100)) as is_within_margin,
    compared.candidate_id as derivative_id,
    compared.baseline_id as reference_id
from comparison(reference_run, derivative_run) as compared;
