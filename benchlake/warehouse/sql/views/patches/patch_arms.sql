-- One row per patch evaluation, suite (`role` is target or regression) and arm (base, control, patched,
-- rollback or seed-N): correct over eligible, with its 95% Wilson interval, which allows for families.
-- Only a full score counts as correct.
create view patch_arms as
select
    patch_runs.patch,
    patch_runs.version,
    patch_runs.role,
    patch_runs.arm,
    runs.suite,
    runs.n,
    run_totals.n_correct_outputs as n_correct,
    run_totals.n_correct_outputs / runs.n as rate,
    wilson_low(run_totals.n_correct_outputs / runs.n * effective_n, effective_n) as ci_low,
    wilson_high(run_totals.n_correct_outputs / runs.n * effective_n, effective_n) as ci_high,
    runs.marks,
    runs.run_name,
    patch_runs.run_id,
    patch_runs.evaluation_id
from patch_runs
inner join runs on patch_runs.run_id = runs.run_id
inner join run_totals on patch_runs.run_id = run_totals.run_id
where patch_runs.attempt = 0 and patch_runs.role != 'examples'
order by
    patch_runs.patch asc, patch_runs.version asc, patch_runs.evaluation_id asc,
    patch_runs.role desc, runs.suite asc, patch_runs.arm asc;
