-- One row per report and declared candidate that has not been removed, the selected one included.
-- `is_on_same_cases` is false where its score cannot be set beside the selected run's.
create view report_candidates as
select
    declared.report,
    run_scores.run_name,
    declared.run_id = declared.selected_id as is_selected,
    run_scores.suite,
    run_scores.n,
    run_scores.n_correct,
    run_scores.rate,
    run_scores.ci_low,
    run_scores.ci_high,
    run_scores.marks,
    coalesce(own.case_list_sha256 = selected.case_list_sha256, false) as is_on_same_cases,
    declared.run_id
from declared_candidates as declared
inner join run_scores on declared.run_id = run_scores.run_id
inner join lake_runs as own on declared.run_id = own.run_id
inner join lake_runs as selected on declared.selected_id = selected.run_id
order by declared.report asc, is_on_same_cases desc, run_scores.rate desc nulls last, run_scores.run_name asc;
