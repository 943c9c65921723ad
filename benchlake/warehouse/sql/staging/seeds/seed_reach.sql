-- How far a 95% interval reaches once seeds count. `reach` is how far it does over cases alone, `excess` is
-- the variance that seeds add, and `measured` the variance of the mean of their scores.
create macro seed_reach(reach, excess, measured, df) as
list_transform(
    list_transform(
        [pow(reach / 1.959963984540054e0, 2) + excess],
        lambda _total: { 'total': _total, 'df': seed_degrees(_total, measured, df) }
    ),
    lambda _known: if(measured > 0, t_quantile(0.975, _known.df) * sqrt(_known.total), reach)
)[1];
