-- The rows of `slices` that a run's page has room for: a tag can have as many values as there are cases.
create view largest_slices as
select *, count(*) over (partition by run_id, dimension) as n_values
from slice_scores
qualify row_number() over (partition by run_id, dimension order by n desc, value asc) <= 30
order by run_name, dimension != 'scenario', dimension, value;
