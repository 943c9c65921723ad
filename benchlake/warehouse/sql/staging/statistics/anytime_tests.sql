-- One row, or none where `family_sizes` is NULL: the anytime-valid intervals of two runs' rates and of their
-- difference, with its test. The table that `scores` names is as for `paired_tests`, with `family_sizes`.
create macro anytime_tests(scores) as table
    with run_families as (
        select
            family_sizes,
            count(*) as size,
            unnest(['difference', 'baseline', 'candidate']) as subject,
            -- A rate is stretched to run from -1 to 1.
            unnest([
                sum(candidate_score - baseline_score),
                sum(2 * baseline_score - 1),
                sum(2 * candidate_score - 1)
            ]) as total
        from query_table(scores)
        where family_sizes is not null
        group by family_sizes, family, if(family is null, case_id, null)
    )

    select
        max(ci_low) filter (where subject = 'difference') as low,
        max(ci_high) filter (where subject = 'difference') as high,
        max(p_value) filter (where subject = 'difference') as p,
        case when low > 0 then 'better' when high < 0 then 'worse' else 'no detectable difference' end
            as verdict,
        max((ci_low + 1) / 2) filter (where subject = 'baseline') as baseline_low,
        max((ci_high + 1) / 2) filter (where subject = 'baseline') as baseline_high,
        max((ci_low + 1) / 2) filter (where subject = 'candidate') as candidate_low,
        max((ci_high + 1) / 2) filter (where subject = 'candidate') as candidate_high
    from anytime_intervals('run_families')
    having count(*) > 0;
