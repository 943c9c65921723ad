-- One row per leaderboard row that has a speed. A label takes its newest measurement, a full one before a
-- sample, or else the figures of an imported decode file. A reported row takes only its own file's.
-- An implausible memory reading is shown but not used, since it would win the board.
create view board_speeds as
with offers as (
    select
        label,
        null as figure_id,
        speed_id,
        decode_tok_s,
        ttft_p99_ms,
        peak_rss_mib,
        if(is_memory_implausible, null, memory_mib) as memory_mib,
        parameters,
        host,
        concat_ws('; ', marks, if(n + n_failed < 20, 'sample of ' || n || ' requests', null)) as marks,
        if(n + n_failed < 20, 2, 1) as preference,
        measured_at::varchar as measured_at
    from speeds
    union all by name
    select
        label,
        if(has_scores, figure_id, null) as figure_id,
        decode_tok_s,
        ttft_p99_ms,
        peak_rss_mib,
        if(caveat is null, peak_rss_mib, null) as memory_mib,
        parameters,
        'the unnamed hardware of ' || source as host,
        figure_id as host_id,
        concat_ws('; ', 'reported only', caveat) as marks,
        if(caveat is null, 3, 4) as preference,
        figure_id as measured_at
    from reported_rows
    where coalesce(decode_tok_s, ttft_p99_ms, peak_rss_mib) is not null
)

select
    board_row_id(label, figure_id) as row_id,
    * exclude (preference, measured_at)
from offers
qualify row_number() over (
    partition by label, figure_id order by preference asc, measured_at desc, speed_id asc
) = 1;
