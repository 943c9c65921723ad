-- Holm's adjustment of a list of p-values, in the order given. An adjusted value is the largest, among the
-- p-values at or below it, of that p-value times the number at or above it. For long lists use a window.
create macro holm(p_values) as
list_transform(
    [p_values::double[]],
    lambda _all: list_transform(
        _all,
        lambda _own: list_max(
            list_transform(
                list_filter(_all, lambda _lower: _lower <= _own),
                lambda _lower: least(_lower * len(list_filter(_all, lambda _higher: _higher >= _lower)), 1)
            )
        )
    )
)[1];
