-- One row per run in a list of names, best first: its `run_scores`, its rank among them and the range of
-- ranks that the evidence allows. `difference` and `p_value` set it against the first row, corrected for
-- all the pairs (Holm) and for the prompts that were tried. The runs must share a group of `rankings`.
create macro ranking(run_names) as table
    with members as materialized (
        select
            run_scores.*,
            lake_runs.prompt_name,
            run_scores.rate as score,
            list_position(run_names, run_scores.run_name) as position
        from run_scores
        inner join lake_runs on run_scores.run_id = lake_runs.run_id
        where list_contains(run_names, run_scores.run_name)
    ),

    pairs as materialized (
        select baseline, candidate, baseline_id, candidate_id, p_value, false as is_corrected
        from run_pairs
        where list_contains(run_names, baseline) and list_contains(run_names, candidate)
    )

    select * from ranked('members', 'pairs')  -- noqa: AM04
    where
        2 * (select count(*) from pairs) = len(run_names) * (len(run_names) - 1)
        or error('`ranking` takes finished runs that share their cases and scorer with up to 99 others.');
