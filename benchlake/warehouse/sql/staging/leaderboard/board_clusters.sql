-- One row per run on a board, and scenario: a key for the family (or the case itself) and the score of each
-- output, in no order. This is what the composite's bootstrap resamples.
create view board_clusters as
select
    run_id,
    scenario,
    list(md5_number_lower(coalesce('family ' || family, 'case ' || case_id))) as cluster_keys,
    list(score) as scores
from stored_verdicts
group by run_id, scenario;
