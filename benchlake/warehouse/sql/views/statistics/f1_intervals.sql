-- One row per finished run and kind of argument F1: an approximate 95% interval, from a seeded bootstrap
-- over its cases, or over families where it has them. It is NULL where no resample changes the figure.
create view f1_intervals as
select
    runs.run_id,
    runs.run_name,
    f1_bootstrap.metric,
    f1_bootstrap.ci_low,
    f1_bootstrap.ci_high
from f1_bootstrap
inner join runs on f1_bootstrap.run_id = runs.run_id
where runs.status = 'finished' and not runs.is_anytime
order by runs.run_name, f1_bootstrap.metric;
