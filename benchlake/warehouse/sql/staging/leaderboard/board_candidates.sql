-- One row per run that a leaderboard could use: finished, with a rate, and no arm of a patch evaluation.
-- A composite's bootstrap does not hold for a run made with `--until-decided`.
create view board_candidates as
select run_id, suite from present_runs
where status = 'finished' and has_rate and arm is null and not is_anytime;
