-- What got worse
select pair.case_id, pair.scenario, outputs.output
from paired($baseline, $candidate) as pair
inner join outputs on pair.case_id = outputs.case_id and outputs.run_name = $candidate
where pair.candidate_score < pair.baseline_score
order by pair.case_id, outputs.trial
