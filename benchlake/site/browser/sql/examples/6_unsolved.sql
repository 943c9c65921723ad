-- Cases no run solves
select runs.suite, outcomes.case_id, count(*) as attempts
from outcomes
inner join runs on outcomes.run_name = runs.run_name
group by runs.suite, outcomes.case_id
having not bool_or(outcomes.correct)
order by attempts desc, runs.suite asc, outcomes.case_id asc
