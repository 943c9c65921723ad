-- One row per board, row, suite and category: what stands behind each score of the leaderboard.
-- A suite's score is the sum of `rate` times `share`, and counts only where `is_complete`. A category that a
-- file only reports has no run, and a share of 0 beside that file's own average.
-- Where `seed_run_ids` lists several runs, `rate` is their mean and `run_name` the newest.
create view leaderboard_cells as
select
    board,
    label,
    component as suite,
    category,
    n,
    rate,
    share,
    is_complete,
    run_name,
    scenario,
    run_id,
    row_id,
    seed_run_ids
from board_cells
order by board, label, row_id, position, category nulls first;
