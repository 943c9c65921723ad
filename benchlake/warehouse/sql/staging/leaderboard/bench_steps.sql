-- One row per invocation and step of a bench that is in the lake. A run with infrastructure failures is
-- not done, and its step starts with "retry".
create view bench_steps as
select invocation, 'speed' as step from lake_speeds
union
select
    runs.invocation,
    if(run_totals.n_infrastructure > 0, 'retry ', '')
    || if(
        played.kind = 'domain', suites.benchmark || ' ' || named_value(suites.details, 'domain'),
        'suite ' || runs.suite_id
    ) as step
from lake_runs as runs
inner join lake_suites as suites on runs.suite_id = suites.suite_id
inner join run_totals on runs.run_id = run_totals.run_id
left join benchmark_categories as played on suites.benchmark = played.benchmark
where runs.status = 'finished';
