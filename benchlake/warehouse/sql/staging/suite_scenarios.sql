-- One row per suite and scenario: how many cases and families it has.
create view suite_scenarios as
select
    lake_suites.suite,
    stored_cases.scenario,
    count(*) as n,
    nullif(count(distinct stored_cases.family), 0) as n_families,
    stored_cases.suite_id
from stored_cases
inner join lake_suites on stored_cases.suite_id = lake_suites.suite_id
group by lake_suites.suite, stored_cases.scenario, stored_cases.suite_id
order by lake_suites.suite, stored_cases.scenario;
