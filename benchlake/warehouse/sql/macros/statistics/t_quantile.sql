-- The value of Student's t on df degrees of freedom below which a share p lies: 4.30 for 0.975 and 2.
-- NULL unless df is at least 1 and p is strictly between 0 and 1.
-- In s = asinh(t / sqrt(df)) the logarithm of the tail is concave and nearly straight, so four Newton
-- steps from above reach ten digits.
create macro t_quantile(p, df) as
-- The linter cannot parse a lambda of two parameters. -- noqa: disable=PRS,LT01
case
    when p > 0 and p < 1 and df >= 1
        then list_transform(
            [{ 'log_tail': ln(least(p::double, 1 - p::double)), 'df': df::double }],
            lambda _goal: sqrt(_goal.df) * sinh(
                list_reduce(
                    list_resize([acosh(exp(abs(_goal.log_tail + ln(2)) / _goal.df))], 5),
                    lambda _s, _step: list_transform(
                        [ln(t_tail(sqrt(_goal.df) * sinh(abs(_s)), _goal.df))],
                        lambda _log_tail: _s + (_log_tail - _goal.log_tail) * sqrt(pi()) * exp(
                            _log_tail + _goal.df * ln(cosh(_s))
                            + lgamma(_goal.df / 2) - lgamma((_goal.df + 1) / 2)
                        )
                    )[1]
                )
            )
        )[1] * sign(p - 0.5)
end;
