-- The standard normal value below which a share p lies. NULL unless p is strictly between 0 and 1.
-- Starts from Abramowitz and Stegun's formula 26.2.22 and takes three Newton steps on the lower tail.
create macro normal_quantile(p) as
-- The linter cannot parse a lambda of two parameters. -- noqa: disable=PRS,LT01
case
    when p > 0 and p < 1
        then list_transform(
            [sqrt(-2 * ln(least(p::double, 1 - p::double)))],
            lambda _r: list_reduce(
                list_resize([(2.30753 + 0.27061 * _r) / (1 + 0.99229 * _r + 0.04481 * _r * _r) - _r], 4),
                lambda _x, _step:
                _x - (normal_cdf(_x) - exp(-_r * _r / 2)) * sqrt(2 * pi()) * exp(_x * _x / 2)
            )
        )[1] * sign(0.5 - p)
end;
