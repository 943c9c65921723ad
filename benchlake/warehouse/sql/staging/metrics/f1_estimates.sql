-- One row per run and kind of F1 in the table of `f1_parts` that `parts` names: its value and 95% interval.
-- The jackknife over families gives the variance, and the bias that small classes cause. The interval is
-- Wilson's on as many cases as that variance is worth, so that it stays within 0 to 1 and never has no width.
create macro f1_estimates(parts) as table
    with families as (
        select
            run_id,
            metric,
            coalesce('family ' || family, 'case ' || case_id) as unit,
            class_name,
            sum(hits) as own_hits,
            sum(size) as own_size,
            sum(support) as own_support
        from query_table(parts)
        group by run_id, metric, unit, class_name
    ),

    classes as materialized (
        select
            run_id,
            metric,
            class_name,
            sum(own_hits) as hits,
            sum(own_size) as size,
            sum(own_support) as support,
            class_weight(metric, support) as weight,
            weight * hits / nullif(size, 0) as weighted,
            sum(weight) over (partition by run_id, metric) as total_weight,
            sum(weighted) over (partition by run_id, metric) as total
        from families
        group by run_id, metric, class_name
    ),

    left_out as (
        select
            run_id,
            metric,
            any_value(total / total_weight) as value,
            (
                any_value(total) - sum(weighted) + sum(
                    class_weight(metric, support - own_support) * (hits - own_hits)
                    / greatest(size - own_size, 1e-9)
                )
            ) / nullif(
                any_value(total_weight) - sum(weight) + sum(class_weight(metric, support - own_support)), 0
            ) as value_without
        from families
        inner join classes using (run_id, metric, class_name) -- noqa: ST07
        group by run_id, metric, unit
    ),

    jackknife as (
        select
            run_id,
            metric,
            round(any_value(left_out.value), 12) as estimate,
            count(*) as m,
            least(greatest(estimate - coalesce((m - 1) * avg(value_without - left_out.value), 0), 0), 1)
                as centre,
            (centre * (1 - centre) + 1 / m) / ((m - 1) * coalesce(var_pop(value_without), 0) + 1 / m / m)
                as worth
        from left_out
        where left_out.value is not null
        group by run_id, metric
    )

    select
        run_id,
        metric,
        estimate as value,
        least(round(wilson_low(centre * worth, worth), 8), estimate) as ci_low,
        greatest(round(wilson_high(centre * worth, worth), 8), estimate) as ci_high
    from jackknife;
