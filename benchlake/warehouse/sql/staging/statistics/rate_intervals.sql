-- One row per `subject` in the table that `scores` names: its mean score, and a 95% interval that allows for
-- families. The table has a row per subject and case, with case_id, family and a score from 0 to 1.
create macro rate_intervals(scores) as table
    with families as (
        select subject, count(*) as size, sum(score::decimal(18, 15))::double as family_total
        from query_table(scores)
        group by subject, family, if(family is null, case_id, null)
    ),

    totals as (
        select
            subject,
            sum(size)::bigint as n,
            sum(family_total::decimal(38, 15))::double as total,
            family_effect(size, family_total) as design_effect
        from families
        group by subject
    )

    select
        *,
        total / n as rate,
        wilson_low(total / design_effect, n / design_effect) as ci_low,
        wilson_high(total / design_effect, n / design_effect) as ci_high
    from totals;
