-- One row per case of a latest suite that repeats another: a `duplicate` of an earlier case of its suite, or
-- a `leak` from each other split of its task that has its request or its family. A pair of splits is
-- reported once, on the one that is not for training.
create view repeated_cases as
with splits as materialized (
    select
        suite_id,
        regexp_replace(
            lower(suite),
            '/[^/]*$|[_.-](train(ing)?|val(id(ation)?)?|dev(elopment)?|held[_-]?out|holdout|test|eval)$',
            ''
        ) as task,
        { 'is_tested': not regexp_matches(lower(suite), '[/_.-]train(ing)?$'), 'suite': suite } as place
    from lake_suites
    where is_latest
),

keyed as materialized (
    select
        splits.*,
        stored.case_id,
        stored.position,
        md5(stored.target) as gold,
        coalesce(stored.source_family, stored.family) as family,
        loose_text(nullif(stored.messages, '[]')) || md5(concat(stored.tools, stored.choices)) as question,
        -- Splits can differ in their system message and their labels, and leak all the same.
        loose_text(nullif(
            regexp_replace(stored.messages, '\{"role":"system","content":"(?:[^"\\]|\\.)*"\},?', ''), '[]'
        )) as request
    from stored_cases as stored
    inner join splits on stored.suite_id = splits.suite_id
),

duplicates as (
    select
        suite_id,
        case_id,
        'duplicate' as kind,
        suite_id as other_suite_id,
        first_value(case_id) over alike as other_case_id,
        if(gold = first_value(gold) over alike, 'same request', 'same request, another gold') as reason
    from keyed
    where question is not null
    window alike as (partition by suite_id, question order by position, case_id)
    qualify case_id <> other_case_id
),

shared as materialized (
    select suite_id, task, place, case_id, 'same request' as reason, request as shared_key from keyed
    where request is not null
    union all
    select suite_id, task, place, case_id, 'same family' as reason, family as shared_key from keyed
    where family is not null
),

firsts as (
    select suite_id, task, place, reason, shared_key, min(case_id) as case_id
    from shared
    group by suite_id, task, place, reason, shared_key
)

select suite_id, case_id, kind, other_suite_id, other_case_id, reason from duplicates
union all
select
    shared.suite_id,
    shared.case_id,
    'leak' as kind,
    firsts.suite_id as other_suite_id,
    arg_max(firsts.case_id, firsts.reason) as other_case_id,
    max(firsts.reason) as reason
from shared
inner join firsts
    on
        shared.task = firsts.task
        and shared.reason = firsts.reason
        and shared.shared_key = firsts.shared_key
        and shared.place > firsts.place
group by shared.suite_id, shared.case_id, firsts.suite_id;
