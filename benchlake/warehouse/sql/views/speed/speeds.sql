-- One row per speed measurement, from its `n` measured requests that succeeded. Rates are medians, and
-- percentiles take the nearest rank. `peak_rss_mib` and `peak_gpu_mib` are the 99th percentile of the
-- requests' peaks, and `memory_mib` is their sum. `cold_ttft_ms` is that of the first warm-up. `marks`
-- holds what a reader must know, and is shown wherever the measurement appears.
create view speeds as
with measured as (
    select
        speed_id,
        count(*) as n,
        median(decode_tok_s) as decode_tok_s,
        median(end_to_end_tok_s) as end_to_end_tok_s,
        median(server_decode_tok_s) as server_decode_tok_s,
        nearest_rank(list(ttft_ms), 50) as ttft_p50_ms,
        nearest_rank(list(ttft_ms), 99) as ttft_p99_ms,
        nearest_rank(list(first_answer_ms), 50) as first_answer_p50_ms,
        nearest_rank(list(peak_rss_mib), 99) as measured_rss_mib,
        nearest_rank(list(peak_gpu_mib), 99) as peak_gpu_mib,
        min(token_source) as token_source,
        count(*) filter (where is_buffered) as n_buffered,
        count(*) filter (where finish_reason != 'length') as n_stopped_early,
        count(*) filter (where generated_tokens is null) as n_uncounted
    from speed_requests
    where not is_warmup and error is null
    group by speed_id
),

attempted as (
    select
        speed_id,
        count(*) filter (where not is_warmup and error is not null) as n_failed,
        min(ttft_ms) filter (where request = 0) as cold_ttft_ms
    from speed_requests
    group by speed_id
),

sized as (
    select
        lake_speeds.*,
        measured.* exclude (speed_id),
        attempted.* exclude (speed_id),
        coalesce(
            lake_speeds.declared_memory_mib, measured.measured_rss_mib + coalesce(measured.peak_gpu_mib, 0)
        ) as memory_mib,
        coalesce(memory_mib < lake_speeds.least_weights_mib / 2, false) as is_memory_implausible
    from lake_speeds
    inner join measured on lake_speeds.speed_id = measured.speed_id
    inner join attempted on lake_speeds.speed_id = attempted.speed_id
)

select
    label,
    decode_tok_s,
    ttft_p50_ms,
    ttft_p99_ms,
    coalesce(declared_memory_mib, measured_rss_mib) as peak_rss_mib,
    n,
    n_failed,
    nullif(concat_ws(
        '; ',
        counted(n_failed, 'failed request'),
        counted(n_buffered, 'buffered stream'),
        counted(n_stopped_early, 'early stop'),
        case when n_uncounted > 0 then 'no token count' end,
        case when declared_memory_mib is not null then 'memory declared' end,
        case when is_memory_implausible then 'memory far below the weights'' size' end,
        case when is_busy then 'busy machine' end,
        case when runner = 'endpoint' and weights_sha256 is null then 'identity unverified' end
    ), '') as marks,
    end_to_end_tok_s,
    server_decode_tok_s,
    cold_ttft_ms,
    first_answer_p50_ms,
    peak_gpu_mib,
    memory_mib,
    case
        when declared_memory_mib is not null then 'declared'
        when measured_rss_mib is not null then 'measured'
    end as memory_source,
    is_memory_implausible,
    n_buffered > 0 as is_buffered,
    is_busy,
    other_cpu_share,
    token_source,
    max_new_tokens,
    model,
    served_model,
    revision,
    weights_sha256,
    parameters,
    adapter,
    adapter_sha256,
    runner,
    engine,
    device,
    dtype,
    quantization,
    coalesce(host, 'unknown hardware behind ' || endpoint) as host,
    invocation,
    measured_at,
    speed_id
from sized
order by measured_at, speed_id;
