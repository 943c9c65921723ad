-- One row per run with families and scenario: the design effect of the scenario's rate.
create view scenario_effects as
select run_id, scenario, family_effect(size, total) as design_effect
from family_totals
group by run_id, scenario;
