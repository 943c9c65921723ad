-- One row per pair in the table that `parts` names, as in `f1_shares`: the difference in F1, its 95% interval
-- and its test. The cases' shares go through `paired_tests`, scaled so that none is above 1.
create macro f1_tests(parts) as table
    with shares as (
        select
            *,
            round(share * count(*) over (partition by pair), 10) as gain,
            greatest(max(abs(share)) over (partition by pair) * count(*) over (partition by pair), 1) as scale
        from f1_shares(parts)
    ),

    scaled as (
        select
            { 'pair': pair, 'scale': round(scale, 10), 'baseline': round(baseline_value, 12) } as pair,
            case_id,
            family,
            least(greatest(-gain, 0) / scale, 1) as baseline_score,
            least(greatest(gain, 0) / scale, 1) as candidate_score
        from shares
    )

    select
        tested.pair['pair'] as pair,
        tested.n,
        tested.n_families,
        tested.pair['baseline'] as baseline_rate,
        tested.pair['baseline'] + tested.difference * tested.pair['scale'] as candidate_rate,
        tested.difference * tested.pair['scale'] as difference,
        tested.planning_error * tested.pair['scale'] as planning_error,
        greatest(tested.ci_low * tested.pair['scale'], -1) as ci_low,
        least(tested.ci_high * tested.pair['scale'], 1) as ci_high,
        tested.p_value,
        paired_method(false) as method,
        tested.verdict,
        tested.caution
    from paired_tests('scaled') as tested;
