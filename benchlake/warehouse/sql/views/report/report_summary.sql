-- One row for two runs: all of `comparison`, with the figures that a report's opening paragraph adds.
-- `gap` and `gap_cases` are the difference without its sign, `ties` counts cases with the same outcome, and
-- `size_factor` is how many times more parameters the larger model has.
create macro report_summary(baseline, candidate) as table
with compared as (
    select * from comparison(baseline, candidate)
)

select
    *,
    abs(difference) as gap,
    abs(net_cases) as gap_cases,
    "both" + neither as ties,
    greatest(size_ratio, 1 / nullif(size_ratio, 0)) as size_factor
from compared;
