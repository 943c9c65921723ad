-- Weakest slices
select run_name, dimension, value, n, rate
from slices
where n >= 10
order by rate, run_name, dimension, value
limit 20
