-- The evidence that `side` (1 or -1) times the true mean is above `mean`, for values from -1 to 1. It is the
-- average wealth from ten stakes, each starting at 1 and bet on every family (Waudby-Smith and Ramdas, 2024).
-- If the claim is false, the wealth ever reaches w with a chance of at most 1/w, however often one looks.
-- A large family could lose more than the whole wealth, so a loss is capped at 99%. To keep the bet fair,
-- every family pays a fee: the most that the cap could save, on average over the suite's family sizes.
-- `seen` is a row of `anytime_intervals`.
create macro betting_wealth(seen, side, mean) as
list_avg(list_transform(
    list_transform(range(1, 11), lambda _k: 0.0095 * _k * _k / seen['mean_size']),
    lambda _stake: exp(least(
        list_sum(list_transform(
            seen['families'],
            lambda _f: _f['n'] * ln(greatest(1 + _stake * (side * _f['total'] - _f['size'] * mean), 0.01))
        )) - seen['n_families'] * ln(1 + list_sum(list_transform(
            seen['sizes'], lambda _s: _s['share'] * greatest(_stake * _s['size'] * (1 + mean) - 0.99, 0)
        ))),
        690
    ))
));
