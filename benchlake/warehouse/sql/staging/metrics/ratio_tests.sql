-- One row per pair in the table that `parts` names: the difference between two ratios of sums, with its 95%
-- interval and test. The table has a row per pair and case, with the columns of `named_metrics` and a total
-- for each side. The cases' gains go through `paired_tests`, scaled so that none is above 1.
create macro ratio_tests(parts) as table
    with gains as (
        select
            *,
            round((candidate_total - baseline_total) / avg(size) over whole, 10) as gain,
            round(sum(baseline_total) over whole / sum(size) over whole, 10) as baseline,
            round(sum(candidate_total) over whole / sum(size) over whole, 10) as candidate
        from query_table(parts)
        window whole as (partition by pair)
        qualify count(baseline_total + candidate_total) over whole = count(*) over whole
    ),

    sides as (
        select
            pair,
            any_value(kind) as kind,
            any_value(is_lower_better) as is_lower_better,
            any_value(baseline) as baseline,
            any_value(candidate) as candidate,
            greatest(max(abs(gain)), max(if(gains.kind = 'weighted_rate', size, 0)) / avg(size), 1e-10)
                as scale
        from gains
        group by pair
    ),

    scaled as (
        select
            gains.pair,
            gains.case_id,
            gains.family,
            greatest(-gains.gain, 0) / sides.scale as baseline_score,
            greatest(gains.gain, 0) / sides.scale as candidate_score
        from gains
        inner join sides on gains.pair = sides.pair and sides.kind <> 'corpus'
    )

    select
        sides.pair,
        tested.n,
        on_own_scale(sides.kind, sides.baseline) as baseline_rate,
        on_own_scale(sides.kind, sides.candidate) as candidate_rate,
        on_own_scale(sides.kind, sides.candidate) - on_own_scale(sides.kind, sides.baseline) as difference,
        on_own_scale(sides.kind, sides.baseline + tested.ci_low * sides.scale)
        - on_own_scale(sides.kind, sides.baseline) as ci_low,
        on_own_scale(sides.kind, sides.baseline + tested.ci_high * sides.scale)
        - on_own_scale(sides.kind, sides.baseline) as ci_high,
        tested.p_value,
        if(tested.n > 0, paired_method(false), null) as method,
        case
            when tested.n is null then 'not tested'
            when tested.p_value >= 0.05 then tested.verdict
            when (tested.difference < 0) = sides.is_lower_better then 'better'
            else 'worse'
        end as verdict,
        tested.caution,
        sides.kind = 'weighted_rate' as is_rate
    from sides
    left join paired_tests('scaled') as tested on sides.pair = tested.pair;
