-- One row: two runs that may be compared. Otherwise an error that names what differs.
create macro compared_runs(baseline, candidate, overlap) as table
    select
        a.run_id as baseline_id,
        b.run_id as candidate_id,
        a.run_name as baseline_name,
        b.run_name as candidate_name,
        a.suite_id as baseline_suite_id,
        b.suite_id as candidate_suite_id,
        if(a.suite = b.suite, a.suite, a.suite || ' and ' || b.suite) as suite,
        a.suite_sha256 = b.suite_sha256 as is_same_suite,
        a.n as baseline_n,
        b.n as candidate_n,
        greatest(a.trials, b.trials) as trials,
        a.parameters / nullif(b.parameters, 0) as size_ratio,
        a.marks as baseline_marks,
        b.marks as candidate_marks,
        -- Of two runs made with `--until-decided`, the shorter decides which cases are compared.
        least(if(a.is_anytime, a.n, null), if(b.is_anytime, b.n, null)) as anytime_n,
        if(b.is_anytime and b.n = anytime_n, b.family_sizes, a.family_sizes) as family_sizes
    from named_run(baseline) as a
    cross join named_run(candidate) as b
    where
        case
            when a.status <> 'finished' or b.status <> 'finished'
                then error(printf(
                    '''%s'' is %s, so it has no score to compare.',
                    if(a.status <> 'finished', a.run_name, b.run_name),
                    if(a.status <> 'finished', a.status, b.status)
                ))
            when a.basis = b.basis then true
            when a.scoring = b.scoring and (a.is_anytime or b.is_anytime) and a.suite_sha256 <> b.suite_sha256
                then error(
                    'A run made with --until-decided compares only with runs on the same version of its '
                    || 'suite. Extend it first, with `benchlake run --continue`.'
                )
            when a.scoring = b.scoring and (overlap or a.is_anytime or b.is_anytime) then true
            when a.scorer <> b.scorer or a.scored_metric is distinct from b.scored_metric
                then error(printf(
                    'The scorers differ: ''%s'' was scored by %s, and ''%s'' by %s. Use one scorer for both.',
                    a.run_name, concat_ws(' on ', a.scorer, a.scored_metric),
                    b.run_name, concat_ws(' on ', b.scorer, b.scored_metric)
                ))
            when a.scoring <> b.scoring
                then error(printf(
                    'The scorer changed: ''%s'' was scored by %s %s (digest %.8s), and ''%s'' by %s '
                    || '(digest %.8s). Run `benchlake rescore` first, or `benchlake judge` for a judge.',
                    a.run_name, a.scorer, a.scorer_version, a.scorer_sha256,
                    b.run_name, b.scorer_version, b.scorer_sha256
                ))
            when a.latest_suite = b.latest_suite and a.suite_id <> b.suite_id
                then error(printf(
                    'The cases differ: ''%s'' ran on %s, and ''%s'' on %s. Bring the older run to the latest '
                    || 'version with `benchlake rescore --suite %s`, or with `benchlake run --continue` if '
                    || 'it lacks cases.',
                    a.run_name, a.suite, b.run_name, b.suite, shell_word(a.latest_suite)
                ))
            else error(printf(
                'The cases differ: ''%s'' covers %d cases of the suite ''%s'' (hash %.8s), and ''%s'' '
                || 'covers %d %scases of ''%s'' (hash %.8s). To compare those they share, add --overlap.',
                a.run_name, a.n, a.suite, a.suite_sha256,
                b.run_name, b.n, if(a.n = b.n, 'other ', ''), b.suite, b.suite_sha256
            ))
        end;
