-- One row per run, gold label and answer: how many outputs gave that answer. `answer` is NULL for a reply
-- that is no label, or that did not finish. For a suite that is not open this needs `sql --private`.
create view confusions as
select
    lake_runs.run_name,
    stored.gold,
    stored.answer,
    count(*) as n,
    stored.run_id
from stored_verdicts as stored
inner join lake_runs on stored.run_id = lake_runs.run_id
where stored.gold is not null
group by lake_runs.run_name, stored.gold, stored.answer, stored.run_id
order by lake_runs.run_name asc, count(*) desc, stored.answer is null asc, stored.gold asc, stored.answer asc;
