-- The chance that Student's t on df degrees of freedom exceeds t, for t of 0 or more.
-- The density is integrated by exp-sinh quadrature (Takahasi and Mori, 1974), in units of the length over
-- which it decays. Every term is positive, so a tiny tail keeps its relative accuracy, about 1e-10.
-- Lambda parameters start with an underscore so that they cannot capture a caller's column.
create macro t_tail(t, df) as
list_transform(
    [{ 't': t::double, 'df': df::double, 'unit': (df + pow(t, 2)) / (df + 1) / (t + 1) }],
    lambda _at: list_sum(
        list_transform(
            range(-56, 57),
            lambda _node: exp(
                1.5 * sinh(_node / 16) - (_at.df + 1) / 2
                * ln(1 + pow(_at.t + _at.unit * exp(1.5 * sinh(_node / 16)), 2) / _at.df)
            ) * cosh(_node / 16)
        )
    ) * 1.5 / 16 * _at.unit * exp(lgamma((_at.df + 1) / 2) - lgamma(_at.df / 2)) / sqrt(_at.df * pi())
)[1];
