-- One row per side of the table that `members` names, from `group_runs`: its runs' names, ids and marks, and
-- why they may not be what the test takes them for, which is the seeds of one recipe.
create macro group_sides(members) as table
    select
        is_candidate,
        string_agg(run_name, ',' order by place) as names,
        string_agg(run_id, ',' order by place) as ids,
        string_agg(run_name || ': ' || marks, '; ' order by place) as marks,
        max(n) as n,
        case
            when count(*) = 1 and bool_or(is_trained)
                then printf('%s is one seed, and is taken to vary as the seeds of the other side do.', names)
            when count(*) = 1
                then printf('%s counts as a fixed model: training it again is not covered.', names)
            when count(distinct recipe_sha256) > 1
                then printf('%s record different recipes, so their spread is more than that of seeds.', names)
            when
                count(distinct training_seed) < count(training_seed)
                or count(distinct weights_sha256 || coalesce(adapter_sha256, '')) < count(weights_sha256)
                then printf('%s repeat a seed or a model, so the interval understates training again.', names)
        end as warning,
        concat_ws(
            ' ',
            warning,
            if(
                bool_or(member.marks like '%best of % prompts%'),
                printf('The test does not correct for picking the prompt of %s from several.', names),
                null
            )
        ) as caution
    from query_table(members) as member
    group by is_candidate;
