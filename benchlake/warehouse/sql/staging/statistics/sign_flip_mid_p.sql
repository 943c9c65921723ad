-- The two-sided mid-p value of flipping the signs of a list of the families' summed differences. Where all
-- differ by the same amount it is McNemar's. Where up to 12 differ, every flip is listed, and one that ends
-- exactly as far from zero as the data counts half. Past that, it is the normal approximation.
create macro sign_flip_mid_p(differences) as
-- The linter cannot parse a lambda of two parameters. -- noqa: disable=PRS,LT01
list_transform(
    list_transform(
        [list_filter(list_transform(differences, lambda _sum: abs(_sum)), lambda _size: _size > 1e-9)],
        lambda _sizes: { 'sizes': _sizes, 'k': len(_sizes), 'total': abs(round(list_sum(differences), 10)) }
    ),
    lambda _seen: case
        when _seen.k = 0 then 1::double
        when list_max(_seen.sizes) - list_min(_seen.sizes) < 1e-9
            then mcnemar_mid_p(
                (_seen.k + round(_seen.total / _seen.sizes[1])) / 2,
                (_seen.k - round(_seen.total / _seen.sizes[1])) / 2
            )
        when _seen.k <= 12
            then list_avg(list_transform(
                list_reduce(
                    list_transform(_seen.sizes, lambda _size: [_size]),
                    lambda _totals, _next: flatten(
                        list_transform(_totals, lambda _total: [_total + _next[1], _total - _next[1]])
                    )
                ),
                lambda _total: (1 + sign(round(abs(_total) - _seen.total, 8))) / 2
            ))
        else least(
            2 * normal_cdf(-_seen.total / sqrt(round(list_dot_product(_seen.sizes, _seen.sizes), 10))), 1
        )
    end
)[1];
