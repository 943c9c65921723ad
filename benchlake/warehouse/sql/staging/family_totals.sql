-- One row per run with families, scenario and family: its cases, and the sum of their mean scores.
-- A case with no family is a family of its own.
create view family_totals as
select
    run_id,
    scenario,
    family,
    if(family is null, case_id, null) as lone_case,
    count(*) filter (where trial = 0) as size,
    sum(score::decimal(18, 15))::double / (max(trial) + 1) as total
from stored_verdicts
where
    run_id in (
        select with_family.run_id from stored_verdicts as with_family
        where with_family.family is not null
    )
group by run_id, scenario, family, lone_case;
