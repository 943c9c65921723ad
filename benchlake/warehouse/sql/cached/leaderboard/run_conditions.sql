-- One row per run: the recorded facts that decide whether it may share a row, or a ranking, with another.
create view run_conditions as
select
    run_id,
    bool_or(fact in ('details.own_prompt', 'details.input_template_sha256', 'details.shots_sha256'))
        as has_own_prompt,
    min(value) filter (where fact = 'details.user_simulator') as user_simulator,
    min(value) filter (where fact = 'details.endpoint') as endpoint,
    min(value) filter (where fact = 'details.served_model') as served_model,
    min(value) filter (where fact = 'details.served_source') as served_source,
    min(value) filter (where fact = 'details.served_weights_bytes') as served_weights_bytes
from lake_facts
group by run_id;
