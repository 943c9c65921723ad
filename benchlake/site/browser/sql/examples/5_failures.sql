-- How runs fail
select run_name, failure, n, share
from failures
order by n desc, run_name asc, failure asc
