-- One row per run that a leaderboard could use: finished, and no arm of a patch evaluation.
create view board_candidates as
select run_id, suite from present_runs
where status = 'finished' and arm is null;
