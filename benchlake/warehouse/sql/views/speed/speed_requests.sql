-- One row per speed measurement and request, warm-ups included. Times run from the sending of the request.
-- `decode_tok_s` is the tokens after the first chunk over the time after it. It is NULL where the tokens
-- could not be counted, or where the stream `is_buffered`: the server held the reply back and sent it in a
-- burst.
create view speed_requests as
with spans as (
    select
        *,
        generated_tokens - first_chunk_tokens as decoded_tokens,
        last_token_ms - ttft_ms as decode_ms
    from stored_speed_requests
),

judged as (
    select
        *,
        coalesce(
            (generated_tokens >= 8 and first_chunk_tokens * 2 > generated_tokens)
            -- Over 1,000 tok/s, after a wait twenty times as long as the whole reply took.
            or (decoded_tokens > decode_ms and ttft_ms > 20 * decode_ms),
            false
        ) as is_buffered
    from spans
)

select
    judged.speed_id,
    lake_speeds.label,
    judged.request,
    judged.is_warmup,
    case
        when not judged.is_buffered and judged.decoded_tokens > 0 and judged.decode_ms > 0
            then 1000.0 * judged.decoded_tokens / judged.decode_ms
    end as decode_tok_s,
    1000.0 * judged.generated_tokens / nullif(judged.total_ms, 0) as end_to_end_tok_s,
    judged.server_decode_tok_s,
    judged.ttft_ms,
    judged.first_answer_ms,
    judged.last_token_ms,
    judged.total_ms,
    judged.prompt_tokens,
    judged.cached_tokens,
    judged.generated_tokens,
    judged.first_chunk_tokens,
    judged.token_source,
    judged.chunks,
    judged.is_buffered,
    judged.peak_rss_mib,
    judged.peak_gpu_mib,
    judged.finish_reason,
    judged.error,
    judged.output
from judged
inner join lake_speeds on judged.speed_id = lake_speeds.speed_id
order by lake_speeds.measured_at, judged.speed_id, judged.request;
