-- One row per run: quantiles of the latencies that its outputs record, which are NULL where none does.
create view latency_totals as
select
    run_id,
    count(latency_ms) as n,
    quantile_disc(latency_ms, 0.5) as p50_ms,
    quantile_disc(latency_ms, 0.9) as p90_ms,
    quantile_disc(latency_ms, 0.99) as p99_ms
from stored_outputs
group by run_id;
