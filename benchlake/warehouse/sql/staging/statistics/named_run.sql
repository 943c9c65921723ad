-- One row: the run that a name, or else the start of an id, refers to. Anything else is an error.
create macro named_run(reference) as table
    with matching as (
        select * from present_runs
        where run_name = reference or (reference <> '' and starts_with(run_id, reference))
        qualify rank() over (order by run_name = reference desc) = 1
    )

    select found.*  -- noqa: AM04
    from (select count(*) as n_matching from matching) as tally
    left join matching as found on true
    where
        case
            when tally.n_matching = 1 then found.run_id is not null
            when tally.n_matching = 0
                then error(printf('There is no run named ''%s''. `benchlake runs` lists them.', reference))
            else error(printf('''%s'' matches %d runs. Give more of the id.', reference, tally.n_matching))
        end;
