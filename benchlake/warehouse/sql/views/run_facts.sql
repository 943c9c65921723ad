-- One row per run and recorded fact: its whole provenance as text. An unknown value is NULL.
create view run_facts as
select
    lake_runs.run_name,
    lake_facts.section,
    lake_facts.fact,
    lake_facts.value,
    lake_facts.position,
    lake_facts.run_id
from lake_facts
inner join lake_runs on lake_facts.run_id = lake_runs.run_id
order by lake_runs.run_name, lake_facts.position;
