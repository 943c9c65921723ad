-- One row: the smallest drop that n cases show 80% of the time, and the cases that the allowed drop needs.
-- Without paired cases the two sides count as independent. A drop of d changes at least a share d of the
-- cases, which bounds the variance from below when the two sides agreed everywhere.
create macro gate_power(n, rate, paired_error, allowed) as table
    with spread as (
        select
            coalesce(n * pow(paired_error::double, 2), 2 * rate * (1 - rate)) as case_variance,
            pow(smallest_difference(1), 2) as z_squared
    )

    select
        greatest(smallest_difference(sqrt(case_variance / n)), z_squared / (n + z_squared))
            as detectable_drop,
        cases_needed(greatest(case_variance, allowed * (1 - allowed)), allowed) as n_needed
    from spread;
