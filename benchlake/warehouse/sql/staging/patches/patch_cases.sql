-- One row per patch evaluation, attempt, suite and case: what each arm made of it. An arm that has not run
-- is NULL. Outputs are compared by their digests, which are public even where the text is sealed.
create view patch_cases as
with results as (
    select
        patch_runs.evaluation_id,
        patch_runs.patch,
        patch_runs.version,
        patch_runs.attempt,
        patch_runs.role,
        patch_runs.suite_id,
        patch_runs.regression_suite,
        patch_runs.arm,
        verdict.case_id,
        verdict.family,
        verdict.correct,
        verdict.score,
        verdict.fault,
        verdict.failure,
        -- An output that was scored by likelihood has no text, only the option that it chose.
        if(
            reply.output = '',
            coalesce(verdict.answer, if(reply.likelihoods is null, null, verdict.detail), ''),
            reply.output
        ) as output,
        concat(reply.output_digest, '/', reply.finish_reason, '/', reply.fault) as digest
    from patch_runs
    inner join stored_verdicts as verdict on patch_runs.run_id = verdict.run_id
    inner join stored_outputs as reply on verdict.run_id = reply.run_id and verdict.case_id = reply.case_id
)

select
    evaluation_id,
    patch,
    version,
    attempt,
    role,
    suite_id,
    case_id,
    min(regression_suite) as regression_suite,
    min(family) as family,
    bool_and(correct) filter (where arm = 'base') as is_base_correct,
    bool_and(correct) filter (where arm = 'control') as is_control_correct,
    bool_and(correct) filter (where arm = 'patched') as is_patched_correct,
    min(score) filter (where arm = 'base') as base_score,
    min(score) filter (where arm = 'patched') as patched_score,
    min(digest) filter (where arm = 'base') as base_digest,
    min(digest) filter (where arm = 'patched') as patched_digest,
    min(digest) filter (where arm = 'rollback') as rollback_digest,
    min(output) filter (where arm = 'base') as base_output,
    min(output) filter (where arm = 'patched') as patched_output,
    min(output) filter (where arm = 'rollback') as rollback_output,
    count(*) filter (where fault = 'infrastructure') as n_infrastructure,
    count(*) filter (where failure = 'unjudged') as n_unjudged
from results
group by evaluation_id, patch, version, attempt, role, suite_id, case_id;
