-- One row per run: the key of each output's case, and its score, as two lists in the same order.
create view board_outputs as
select
    run_id,
    list(hash(case_id)) as case_keys,
    list(score) as scores
from stored_verdicts
group by run_id;
