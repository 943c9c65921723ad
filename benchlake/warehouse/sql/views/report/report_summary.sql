-- One row for two runs: all of `comparison`, with the figures that a report's opening paragraph adds.
-- `gap` and `gap_cases` are the difference without its sign, `ties` counts cases with the same outcome, and
-- `size_factor` is how many times more parameters the larger model has.
create macro report_summary(baseline, candidate) as table
select
    compared.*,
    abs(compared.difference) as gap,
    abs(compared.net_cases) as gap_cases,
    compared."both" + compared.neither as ties,
    greatest(compared.size_ratio, 1 / nullif(compared.size_ratio, 0)) as size_factor
from comparison(baseline, candidate) as compared;
