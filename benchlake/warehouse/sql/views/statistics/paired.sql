-- One row per case of two runs, each given by name or id prefix: both mean scores, and who was right.
-- `outcome` is both, baseline_only, candidate_only or neither, and NULL with trials or partial credit.
-- Runs on different cases or scorers are refused; `overlap := true` pairs the cases that they share.
create macro paired(baseline, candidate, overlap := false) as table
    select
        case_id,
        family,
        scenario,
        baseline_score,
        candidate_score,
        case
            when not is_right_or_wrong then null
            when baseline_score = 1 then if(candidate_score = 1, 'both', 'baseline_only')
            else if(candidate_score = 1, 'candidate_only', 'neither')
        end as outcome
    from paired_cases(baseline, candidate, overlap)
    order by case_id;
