-- One row per figure that a source reports and that no stored run gives: an aggregate with no cases behind
-- it, a metric that is not a score from 0 to 1, or a headline that its rows do not add up to. `value` is on
-- the source's own scale. The figures of one source share a `figure_id`.
create view reported_figures as
select
    source,
    model,
    coalesce(label, model) as label,
    benchmark,
    metric,
    value,
    n,
    stderr,
    unit,
    lower_is_better,
    'reported only' as marks,
    details,
    created_at,
    figure_id
from lake_figures
order by created_at, figure_id, position;
