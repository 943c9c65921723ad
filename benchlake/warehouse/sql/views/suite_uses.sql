-- One row per suite: how often its cases have been scored, under any name. Removed runs count, since
-- someone has seen their results. `n_uses` counts commands, so the arms of one evaluation are one use.
create view suite_uses as
select
    lake_suites.suite,
    count(lake_runs.run_id) as n_runs,
    count(*) filter (where lake_runs.status = 'removed') as n_removed,
    count(distinct coalesce(lake_runs.invocation, lake_runs.run_id)) as n_uses,
    min(lake_runs.created_at) as first_used_at,
    max(lake_runs.created_at) as last_used_at,
    lake_suites.suite_id
from lake_suites
left join lake_runs on lake_suites.sha256 = lake_runs.suite_sha256
group by lake_suites.suite, lake_suites.suite_id
order by lake_suites.suite;
