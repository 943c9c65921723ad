-- The exact two-sided sign-flip p-value for a list of the families' summed differences: the share of all
-- ways of flipping their signs whose total is at least as far from zero. Where all lean one way that is
-- two ways, whatever their number. Otherwise the ways are listed, and over 16 leaning families give NULL.
create macro sign_flip_p(differences) as
list_transform(
    [list_filter(differences::double[], lambda _sum: abs(_sum) > 1e-9)],
    lambda _sums: case
        when len(_sums) = 0 then 1::double
        when list_min(_sums) > 0 or list_max(_sums) < 0 then pow(2, 1 - len(_sums))
        when len(_sums) <= 16
            then list_avg(
                list_transform(
                    range(1::bigint << len(_sums)),
                    lambda _flips: (
                        abs(
                            list_dot_product(
                                _sums,
                                list_transform(range(len(_sums)), lambda _bit: pow(-1, _flips >> _bit))
                            )
                        ) >= abs(list_sum(_sums)) - 1e-9
                    )::int
                )
            )
    end
)[1];
