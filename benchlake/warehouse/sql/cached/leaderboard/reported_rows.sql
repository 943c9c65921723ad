-- One row per imported leaderboard file and label, with the speed figures that the file reports for it.
create view reported_rows as
select
    figure_id,
    label,
    min(source) as source,
    max(named_value(details, 'parameters'))::bigint as parameters,
    bool_or(unit = '%') as has_scores,
    max(value) filter (where benchmark = 'speed' and metric = 'decode_tok_s') as decode_tok_s,
    max(value) filter (where benchmark = 'speed' and metric = 'ttft_p99_ms') as ttft_p99_ms,
    max(value) filter (where benchmark = 'speed' and metric = 'peak_rss_mib') as peak_rss_mib,
    max(named_value(details, 'caveat')) as caveat
from reported_figures
where named_value(details, 'format') = 'agentic leaderboard'
group by figure_id, label;
