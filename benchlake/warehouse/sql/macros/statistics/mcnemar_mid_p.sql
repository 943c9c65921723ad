-- The two-sided McNemar mid-p value for the two discordant counts, in either order (Fagerland, Lydersen
-- and Laake, 2013). It is 1 where no case is discordant. The observed count weighs half, and where the
-- two counts are equal it is not counted on both sides. Terms over 12 deviations below it add nothing.
create macro mcnemar_mid_p(candidate_only, baseline_only) as
list_transform(
    [{ 'n': (candidate_only + baseline_only)::bigint, 'low': least(candidate_only, baseline_only)::bigint }],
    lambda _seen: case
        when _seen.n = 0 then 1::double
        when _seen.n > 0 then list_sum(
            list_transform(
                range(greatest(_seen.low - (6 * sqrt(_seen.n))::bigint - 10, 0), _seen.low + 1),
                lambda _k: case when _k < _seen.low then 2 when 2 * _k = _seen.n then 0.5 else 1 end
                * exp(lgamma(_seen.n + 1) - lgamma(_k + 1) - lgamma(_seen.n - _k + 1) - _seen.n * ln(2))
            )
        )
    end
)[1];
