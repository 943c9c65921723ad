-- One row per run and remedy: how many of its failures are right answers in another form. `command` applies
-- the remedy to the stored outputs. It shows the gold, so a suite that is not open needs `sql --private`.
create view format_losses as
with counts as (
    select
        run_id,
        passes_with,
        count(*) as n,
        sum(count(*)) over (partition by run_id)::bigint as n_failures
    from stored_verdicts
    where not correct
    group by run_id, passes_with
),

remedies as (
    select
        counts.run_id,
        lake_runs.run_name,
        lake_suites.suite,
        counts.passes_with,
        counts.n,
        counts.n_failures,
        case counts.passes_with
            when 'think' then 'without their reasoning block'
            when 'fence' then 'without their code fence'
            when 'think+fence' then 'without their reasoning block and code fence'
        end as rule_in_words,
        list_transform(
            string_split(counts.passes_with, '+') || coalesce(lake_suites.extract_rules, []),
            lambda rule: '--extract ' || shell_word(rule)
        ) as rule_flags
    from counts
    inner join lake_runs on counts.run_id = lake_runs.run_id
    inner join lake_suites on lake_runs.suite_id = lake_suites.suite_id
    where counts.passes_with is not null
)

select
    run_name,
    passes_with,
    n,
    n_failures,
    format(
        '{:,} of {:,} {} would pass {}.', n, n_failures, if(n_failures = 1, 'failure', 'failures'),
        coalesce(rule_in_words, 'under the ' || passes_with || ' scorer')
    ) as statement,
    concat_ws(
        ' ', 'benchlake rescore --suite', shell_word(suite),
        if(rule_in_words is null, '--scorer ' || passes_with, array_to_string(rule_flags, ' '))
    ) as command,
    run_id
from remedies
order by run_name asc, n desc, passes_with asc;
