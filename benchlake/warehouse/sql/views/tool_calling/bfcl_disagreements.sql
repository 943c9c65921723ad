-- One row per imported BFCL case on which benchlake's verdict differs from the one in the score files.
create view bfcl_disagreements as
select
    run.run_name,
    verdict.case_id,
    verdict.scenario,
    verdict.score,
    stored.reported_score,
    verdict.failure,
    verdict.detail,
    run.run_id
from lake_runs as run
inner join stored_verdicts as verdict on run.run_id = verdict.run_id
inner join stored_outputs as stored
    on verdict.run_id = stored.run_id and verdict.case_id = stored.case_id and verdict.trial = stored.trial
where run.scorer = 'bfcl' and run.status = 'finished' and verdict.score != stored.reported_score
order by run.run_name, run.run_id, verdict.case_id;
