-- One row for all of `gate_cases`, with no dimension, then one per slice, the clearest change first: the
-- paired test, and its p-value after Holm's correction over these rows. Slices with the same `members` count
-- once. One with under five families or lone cases can never reach p < 0.05, so Holm's correction skips it.
-- `overall_p`, unless it is NULL, is the first row's p-value: that of a metric which is no mean over cases.
create macro gate_slices(suite, case_ids, baseline, candidate, overall_p) as table
    with memberships as materialized (
        select
            checked.* exclude (slices, messages, target),
            unnest(list_prepend({ 'name': null, 'value': '' }, checked.slices)) as pair
        from gate_cases(suite, case_ids, baseline, candidate) as checked
    ),

    sliced as (
        select
            pair,
            pair['name'] as dimension,
            pair['value'] as value,
            bit_xor(hash(case_id)) as members,
            count(*) filter (where difference < 0) as n_broken,
            count(*) filter (where difference > 0) as n_fixed
        from memberships
        where pair['value'] is not null
        group by pair
        window siblings as (partition by dimension)
        qualify is_slicing(dimension, count(*) over siblings, max(count(*)) over siblings)
    ),

    kept as materialized (
        select * from sliced
        qualify row_number() over (
            partition by members
            order by dimension is not null, dimension <> 'scenario', dimension = 'gold answer', dimension
        ) = 1
    ),

    scores as (
        select
            memberships.* exclude (pair),
            kept.members as pair
        from memberships
        inner join kept on memberships.pair is not distinct from kept.pair
    ),

    tested as (
        select
            kept.* exclude (pair),
            test.* exclude (pair, p_value),
            coalesce(if(kept.dimension is null, overall_p::double, null), test.p_value) as p_value,
            kept.dimension is null or coalesce(test.n_families, test.n) >= 5 as holm_group
        from paired_tests('scores') as test
        inner join kept on test.pair = kept.members
    )

    select
        * exclude (holm_p),
        if(holm_group, holm_p, null) as p_holm,
        holm_group and holm_p < 0.05 and difference < 0 as is_worse
    from holm_adjusted('tested')
    order by dimension is not null, p_value, difference, dimension, value;
