-- One row per tau-bench run: the protocol that its score depends on, and the floor under that score.
-- `n_do_nothing` counts the tasks that need no change to the database and nothing said, so that an agent
-- that does nothing passes them. It is out of `n_described`, the run's tasks whose definition is known.
create view tau_runs as
with tau as (
    select
        runs.*,
        map_from_entries(suites.details) as protocol
    from runs
    inner join suites on runs.suite_id = suites.suite_id
    where suites.source = 'tau-bench' or suites.benchmark = 'tau'
),

settings as (
    select
        run_id,
        min(value) filter (where fact = 'details.user_simulator') as user_simulator,
        min(value) filter (where fact = 'details.max_steps') as max_steps
    from lake_facts
    group by run_id
),

tasks as (
    select
        suite_id,
        case_id,
        map_from_entries(tags)['do_nothing'] as do_nothing
    from stored_cases
    where suite_id in (select tau.suite_id from tau)
),

floors as (
    select
        tau.run_id,
        count(tasks.do_nothing) as n_described,
        count(*) filter (where tasks.do_nothing = 'passes') as n_do_nothing
    from tau
    inner join stored_verdicts on tau.run_id = stored_verdicts.run_id and stored_verdicts.trial = 0
    inner join tasks on tau.suite_id = tasks.suite_id and stored_verdicts.case_id = tasks.case_id
    group by tau.run_id
)

select
    tau.run_name,
    tau.protocol['version'] as version,
    tau.protocol['domain'] as domain,
    settings.user_simulator,
    try_cast(settings.max_steps as bigint) as max_steps,
    tau.n,
    tau.trials,
    tau.status,
    floors.n_described,
    floors.n_do_nothing,
    floors.n_do_nothing / nullif(floors.n_described, 0) as do_nothing_rate,
    tau.suite_sha256 as tasks_sha256,
    tau.marks,
    tau.run_id
from tau
left join settings on tau.run_id = settings.run_id
left join floors on tau.run_id = floors.run_id
order by tau.run_name, tau.run_id;
