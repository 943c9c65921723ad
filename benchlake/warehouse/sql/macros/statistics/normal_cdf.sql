-- The chance that a standard normal variable is at most z, by the quadrature of the t distribution's tail.
create macro normal_cdf(z) as
list_transform(
    [z::double],
    lambda _z: (_z > 0)::int + if(_z > 0, -1, 1) * 1.5 / 16 / (abs(_z) + 1) / sqrt(2 * pi()) * list_sum(
        list_transform(
            range(-56, 57),
            lambda _node: cosh(_node / 16) * exp(
                1.5 * sinh(_node / 16) - pow(abs(_z) + exp(1.5 * sinh(_node / 16)) / (abs(_z) + 1), 2) / 2
            )
        )
    )
)[1];
