-- One row per run whose outputs record how long each reply took. These are times under the run's own load,
-- such as concurrent requests; `benchlake speed` measures a model under a fixed one.
create view run_latencies as
select
    lake_runs.run_name,
    latency_totals.n,
    latency_totals.p50_ms,
    latency_totals.p90_ms,
    latency_totals.p99_ms,
    latency_totals.run_id
from latency_totals
inner join lake_runs on latency_totals.run_id = lake_runs.run_id
where latency_totals.n > 0
order by lake_runs.run_name;
