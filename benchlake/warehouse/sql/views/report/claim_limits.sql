-- One row per limit that the recorded facts put on a comparison of two runs: a report's claim boundary.
-- `kind` names the limit, and `statement` says it in words.
create macro claim_limits(baseline, candidate) as table
with one as (
    select run_id from named_run(baseline)
),

other as (
    select run_id from named_run(candidate)
),

sides as (
    select
        max(runs.trials) as trials,
        max(runs.selection) as selection,
        max(run_scores.n_families) as n_families,
        max(run_scores.n_no_action) as n_no_action,
        bool_or(runs.scorer = 'action-ir') as scores_decisions,
        bool_or(run_totals.n_imported > 0) as has_imported_verdicts,
        bool_or(runs.weights_sha256 is null) as has_unhashed_model,
        sum(run_scores.n_missing + run_scores.n_infrastructure)::bigint as n_lost,
        sum(run_scores.n_truncated)::bigint as n_truncated
    from runs
    inner join run_scores on runs.run_id = run_scores.run_id
    inner join run_totals on runs.run_id = run_totals.run_id
    where runs.run_id in ((select one.run_id from one), (select other.run_id from other))
),

population as (
    select suites.is_synthetic, suites.split, suite_uses.n_runs
    from runs
    inner join suites on runs.suite_id = suites.suite_id
    inner join suite_uses on runs.suite_id = suite_uses.suite_id
    where runs.run_id = (select other.run_id from other)
),

pool as (
    select count(distinct declared.run_id) as n_candidates
    from declared_candidates as declared
    where declared.selected_id = (select other.run_id from other)
),

unmatched as (
    select string_agg(fact, ', ' order by fact) as conditions
    from provenance_diff(baseline, candidate)
    where
        status = 'different'
        and (fact like 'decoding.%' or fact in ('system_prompt_sha256', 'trials', 'dtype'))
),

limits as (
    select unnest([
        {
            'kind': 'one seed',
            'statement': if(sides.trials = 1, 'Each side is one run.', 'Trials average out sampling, but each '
            || 'side is one model.') || ' The test allows for the choice of cases, not for training again.'
        },
        {
            'kind': 'selected candidate',
            'statement': if(pool.n_candidates > 1, printf(
                'The candidate was chosen from %d, so its score is not an independent estimate.',
                pool.n_candidates
            ), null)
        },
        {
            'kind': 'reused split',
            'statement': if(population.n_runs > 2, printf(
                'These cases have been scored %d times, so they are not an untouched test.', population.n_runs
            ), null)
        },
        {
            'kind': 'training split',
            'statement': if(population.split = 'train', 'Either model may have been trained on these.', null)
        },
        {
            'kind': 'synthetic split',
            'statement': if(population.is_synthetic, 'The cases were generated; real ones may differ.', null)
        },
        {
            'kind': 'part of the suite',
            'statement': 'The runs cover a selection of the cases: ' || sides.selection || '.'
        },
        {
            'kind': 'no no-action cases',
            'statement': if(sides.scores_decisions and sides.n_no_action = 0, 'Every case calls for an '
            || 'action, so nothing here measures abstaining, asking or confirming.', null)
        },
        {
            'kind': 'few families',
            'statement': if(sides.n_families < 30, 'The cases come from ' || sides.n_families
            || if(sides.n_families = 1, ' family', ' families') || '. Under 30, the test is rough.', null)
        },
        {
            'kind': 'no families',
            'statement': if(sides.n_families is null, 'The cases are taken as independent. If many are '
            || 'variants of one request, the interval is too narrow.', null)
        },
        {
            'kind': 'unmatched conditions',
            'statement': 'The runs differ in ' || unmatched.conditions || ', which can itself move a score.'
        },
        {
            'kind': 'lost outputs',
            'statement': counted(sides.n_lost, 'output') || ' never arrived, and no credit was given.'
        },
        {
            'kind': 'truncation',
            'statement': counted(sides.n_truncated, 'output') || ' reached the token limit.'
        },
        {
            'kind': 'imported verdicts',
            'statement': if(sides.has_imported_verdicts, 'Another tool judged the outputs, and its verdicts '
            || 'cannot be recomputed here.', null)
        },
        {
            'kind': 'unhashed weights',
            'statement': if(sides.has_unhashed_model, 'At least one run records no hash of its weights, so '
            || 'which model answered cannot be checked.', null)
        }
    ]) as item
    from sides
    cross join population
    cross join pool
    cross join unmatched
)

select item['kind'] as kind, item['statement'] as statement
from limits
where item['statement'] is not null;
