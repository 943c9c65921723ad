-- The lower end of Tango's 95% score interval for a paired difference, candidate minus baseline, as a
-- fraction (Tango, 1998). NULL where n is 0. It is found by bisection between -1 and 1: a difference lies
-- below the interval where the score statistic, under the likeliest cell chances for it, exceeds z.
create macro tango_low(candidate_only, baseline_only, n) as
-- The linter cannot parse a lambda of two parameters. -- noqa: disable=PRS,LT01
case
    when n > 0 and candidate_only + baseline_only <= n
        then round(list_transform(
            [{ 'gain': candidate_only / n, 'loss': baseline_only / n, 'z': 1.959963984540054e0 / sqrt(n) }],
            lambda _cell: list_reduce(
                list_transform(range(0, 42), lambda _halving: sign(_halving) / pow(2, _halving)),
                lambda _d, _width: _d + _width * list_transform(
                    [_cell.gain + _cell.loss - (2 - _cell.gain + _cell.loss) * _d],
                    lambda _b: if(
                        _cell.gain - _cell.loss - _d > _cell.z * sqrt(
                            abs(
                                (sqrt(abs(_b * _b + 8 * _cell.loss * _d * (1 - _d))) + _b) / 2 + _d * (1 - _d)
                            )
                        ),
                        1, -1
                    )
                )[1]
            )
        )[1], 11)
end;
