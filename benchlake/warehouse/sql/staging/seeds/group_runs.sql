-- One row per run of two groups, each a list of names or id prefixes. Every run must be comparable with the
-- first, as in `compared_runs`, and appear once. Otherwise an error.
create macro group_runs(baselines, candidates, overlap) as table
    with given as (
        select
            unnest(list_concat(baselines, candidates)) as reference,
            generate_subscripts(list_concat(baselines, candidates), 1) as place
    ),

    matched as materialized (
        select given.*, run.run_id, run.status, run.basis, run.scoring
        from given
        left join present_runs as run
            on
                given.reference = run.run_name
                or (given.reference <> '' and starts_with(run.run_id, given.reference))
        qualify rank() over (partition by given.place order by given.reference = run.run_name desc) = 1
    ),

    judged as materialized (
        select
            *,
            coalesce(
                count(*) over (partition by place) = 1
                and status = 'finished'
                and scoring = arg_min(scoring, place) over ()
                and (overlap or basis = arg_min(basis, place) over ()),
                false
            ) as is_comparable
        from matched
    ),

    -- DuckDB 1.4 cannot call `compared_runs` for each run, so it gets the first that does not fit, if any.
    checked as materialized (
        select judged.place, judged.run_id
        from judged
        inner join compared_runs(
            baselines[1],
            (select arg_min(own.reference, (own.is_comparable, own.place)) from judged as own),
            overlap
        ) as sides on sides.baseline_id is not null
    )

    select
        run.*,  -- noqa: AM04
        checked.place,
        checked.place > len(baselines) as is_candidate,
        -- The model that the others were trained from is their fixed starting point, however it was made.
        run.training_seed is not null and not coalesce(
            run.adapter_sha256 is null
            and list_contains(list(run.trained_from_sha256) over (), run.weights_sha256),
            false
        ) as is_trained
    from checked
    inner join present_runs as run on checked.run_id = run.run_id
    qualify
        case
            when count(*) over (partition by run.run_id) > 1
                then error(printf('''%s'' is named twice. Each run counts once, on one side.', run.run_name))
            when run.is_anytime
                then error(printf(
                    '''%s'' was made with --until-decided, so it cannot be tested with a group. '
                    || 'Extend it first, with `benchlake run --continue`.',
                    run.run_name
                ))
            else true
        end;
