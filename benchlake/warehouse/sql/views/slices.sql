-- One row per finished run, dimension and value. A dimension is `scenario` or a tag that cases share.
-- Slices are descriptive: their Wilson intervals allow for families, but not for the number of slices.
create view slices as
select run_name, dimension, value, n, n_correct, rate, ci_low, ci_high, run_id
from slice_scores
order by run_name, dimension != 'scenario', dimension, value;
