-- One row where all cases of a suite share their choices, which `suite_cases` then leaves out.
select min(choices) as labels
from stored_cases
where suite_id = $suite_id
having min(choices) = max(choices) and count(choices) = count(*)
